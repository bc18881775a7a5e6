//! Rectangles and grids, which become ordinary draws from one generated vertex buffer.

use ash::vk;

use crate::data::Format;
use crate::error::{Result, ensure};
use crate::model::{Action, Buffer, BufferId, Draw, Pipeline, Script, VertexInput};

const MAX_GRID_CELLS: u64 = 1 << 24;

/// X, y, width and height in normalized device coordinates.
#[derive(Clone, Copy)]
pub struct Rectangle(pub [f32; 4]);

impl Rectangle {
    pub fn from_pixels([x, y, width, height]: [f32; 4], target_size: [u32; 2]) -> Self {
        let [columns, rows] = target_size.map(|side| side as f32);
        Self([x / columns * 2.0 - 1.0, y / rows * 2.0 - 1.0, width / columns * 2.0, height / rows * 2.0])
    }

    /// The corners as a strip, in Amber's order.
    pub fn by_columns(self) -> [[f32; 2]; 4] {
        let [top_left, top_right, bottom_left, bottom_right] = self.by_rows();
        [bottom_left, top_left, bottom_right, top_right]
    }

    /// The corners as a strip, in VkRunner's order.
    pub fn by_rows(self) -> [[f32; 2]; 4] {
        let [x, y, width, height] = self.0;
        [[x, y], [x + width, y], [x, y + height], [x + width, y + height]]
    }

    /// Two triangles for each cell.
    pub fn grid(self, [columns, rows]: [u32; 2]) -> Result<Vec<[f32; 2]>> {
        ensure!(u64::from(columns) * u64::from(rows) <= MAX_GRID_CELLS, "a grid has at most {MAX_GRID_CELLS} cells");
        let [x, y, width, height] = self.0;
        let corner = |i: u32, j: u32| [x + width / columns as f32 * i as f32, y + height / rows as f32 * j as f32];
        let cell = |i, j| [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)].map(|(di, dj)| corner(i + di, j + dj));
        Ok((0..rows).flat_map(|j| (0..columns).flat_map(move |i| cell(i, j))).collect())
    }
}

#[derive(Default)]
pub struct Shapes {
    buffer: Option<BufferId>,
}

impl Shapes {
    /// Draws `positions` with `pipeline`, in place of its own vertex data.
    pub fn draw(&mut self, script: &mut Script, mut pipeline: Pipeline, positions: &[[f32; 2]]) -> Result<Action> {
        let format = Format::parse("R32G32_SFLOAT").expect("a core format");
        let new_buffer = || script.add_buffer(Buffer::with_format("generated vertices", pipeline.line, format.clone()));
        let buffer = *self.buffer.get_or_insert_with(new_buffer);
        let mut data = std::mem::take(&mut script[buffer].data);
        let buffer_offset = data.len() as u64;
        data.extend(positions.iter().flatten().flat_map(|coordinate| coordinate.to_le_bytes()));
        script[buffer].set_data(data)?;

        let rate = vk::VertexInputRate::VERTEX;
        pipeline.vertex_inputs = vec![VertexInput { buffer, location: 0, format, offset: 0, stride: 8, rate }];
        let draw = Draw { count: positions.len() as u32, instances: 1, buffer_offset, ..Draw::default() };
        Ok(Action::Draw(script.intern_pipeline(pipeline), draw))
    }
}
