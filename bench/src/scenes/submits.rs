use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "submits",
    about: "200 submissions of one tiny dispatch, each waited for with a fence",
    check: Check::Exact,
    steady: true,
    build,
};

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    super::dispatches::chain(setup, 200, 1)
}
