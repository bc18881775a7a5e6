use ash::ext;
use ash::vk::{self, PrimitiveTopology as Topology, ProvokingVertexModeEXT as Provoking, QueryType};

use crate::harness::{Buffer, Gpu, Graphics, RGBA8, image_2d, own};

const NUMBERED: &str = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) flat out int number;
    void main() { number = gl_VertexIndex; gl_Position = vec4(2, 2, 0, 1); gl_PointSize = 1; }";

struct Feedback<'a> {
    gpu: &'a Gpu,
    functions: ext::transform_feedback::DeviceFn,
}

impl<'a> Feedback<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, functions: ext::transform_feedback::Device::new(&gpu.instance, gpu).fp().clone() }
    }

    /// One pass, in which the first buffer has the counter.
    fn capture(
        &self,
        cmd: vk::CommandBuffer,
        graphics: Graphics,
        to: &[Buffer],
        counter: Buffer,
        draws: impl FnOnce(),
    ) {
        let (gpu, image) = (self.gpu, self.gpu.image(image_2d(RGBA8, 1, 1)));
        gpu.bind_graphics(cmd, &image, graphics);
        gpu.render(cmd, &image, Default::default(), || unsafe {
            for (binding, buffer) in (0..).zip(to) {
                (self.functions.cmd_bind_transform_feedback_buffers_ext)(
                    cmd,
                    binding,
                    1,
                    &buffer.handle,
                    &0,
                    &vk::WHOLE_SIZE,
                );
            }
            (self.functions.cmd_begin_transform_feedback_ext)(cmd, 0, 1, &counter.handle, &0);
            draws();
            (self.functions.cmd_end_transform_feedback_ext)(cmd, 0, 1, &counter.handle, &0);
        });
        gpu.barrier(cmd);
    }
}

#[test]
fn primitives_are_captured_in_order_with_their_provoking_vertex() {
    const VERTICES: u32 = 20_000;
    let gpu = Gpu::new();
    type Triangle = fn(u32) -> [u32; 3];
    let cases: [(_, _, Triangle); 4] = [
        (Topology::TRIANGLE_STRIP, Provoking::FIRST_VERTEX, |i| [i, i + 1 + i % 2, i + 2 - i % 2]),
        (Topology::TRIANGLE_STRIP, Provoking::LAST_VERTEX, |i| [i + i % 2, i + 1 - i % 2, i + 2]),
        (Topology::TRIANGLE_FAN, Provoking::FIRST_VERTEX, |i| [i + 1, i + 2, 0]),
        (Topology::TRIANGLE_FAN, Provoking::LAST_VERTEX, |i| [0, i + 1, i + 2]),
    ];
    for (topology, provoking, triangle) in cases {
        let expected = Vec::from_iter((0..VERTICES - 2).flat_map(triangle));
        let (words, counter) = (gpu.buffer(&vec![0; expected.len()]), gpu.buffer(&[0]));
        let graphics = Graphics { vertex: NUMBERED, topology, provoking, ..Default::default() };
        let draw = |cmd| unsafe { gpu.cmd_draw(cmd, VERTICES, 1, 0, 0) };
        gpu.run(|cmd| Feedback::new(&gpu).capture(cmd, graphics, &[words], counter, || draw(cmd)));
        assert!(words.read() == expected, "{topology:?}, {provoking:?}");
        assert_eq!(counter.read(), [4 * expected.len() as u32]);
    }
}

#[test]
fn capture_resumes_at_its_counter_and_stops_at_the_last_whole_primitive() {
    let gpu = Gpu::new();
    let feedback = Feedback::new(&gpu);
    let (words, again, counters) = (gpu.buffer(&[99; 9]), gpu.buffer(&[99; 9]), [4, 0].map(|used| gpu.buffer(&[used])));
    let info = vk::QueryPoolCreateInfo::default().query_type(QueryType::TRANSFORM_FEEDBACK_STREAM_EXT).query_count(1);
    let pool = own!(gpu, create_query_pool, destroy_query_pool, info);
    let drawing = |topology| Graphics { vertex: NUMBERED, topology, ..Default::default() };
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 1);
        gpu.cmd_begin_query(cmd, pool, 0, Default::default());
        feedback
            .capture(cmd, drawing(Topology::TRIANGLE_LIST), &[words], counters[0], || gpu.cmd_draw(cmd, 12, 1, 10, 0));
        gpu.cmd_end_query(cmd, pool, 0);
        feedback.capture(cmd, drawing(Topology::POINT_LIST), &[again], counters[1], || {
            (feedback.functions.cmd_draw_indirect_byte_count_ext)(cmd, 1, 0, counters[0].handle, 0, 4, 8);
        });
    });
    assert_eq!(words.read(), [99, 10, 11, 12, 13, 14, 15, 99, 99]);
    assert_eq!(again.read()[..4], [0, 1, 2, 99]);
    let mut counts = [[0_u32; 2]];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut counts, vk::QueryResultFlags::WAIT) }.unwrap();
    assert_eq!(counts, [[2, 4]]);
}

#[test]
fn streams_go_to_their_own_buffers_with_doubles_aligned() {
    let gpu = Gpu::new();
    let geometry = "layout(points) in;
        layout(points, max_vertices = 3) out;
        layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) flat out int number;
        struct Pair { int small; double large; };
        layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 8) out Pair pair;
        void main() {
            for (int i = 0; i < 2; i++) {
                pair = Pair(10 * gl_PrimitiveIDIn + i, packDouble2x32(uvec2(5, 0x40000000)));
                EmitStreamVertex(2);
            }
            number = 7 + gl_PrimitiveIDIn;
            gl_Position = vec4(2, 2, 0, 1);
            gl_PointSize = 1;
            EmitStreamVertex(0);
        }";
    let (buffers, counter) = ([2, 24].map(|words| gpu.buffer(&vec![99; words])), gpu.buffer(&[0]));
    let graphics = Graphics { geometry: Some(geometry), topology: Topology::POINT_LIST, ..Default::default() };
    gpu.run(|cmd| {
        Feedback::new(&gpu).capture(cmd, graphics, &buffers, counter, || unsafe { gpu.cmd_draw(cmd, 2, 1, 0, 0) })
    });
    assert_eq!(buffers[0].read(), [7, 8]);
    assert_eq!(buffers[1].read(), [0, 1, 10, 11].map(|small| [99, 99, small, 99, 5, 0x4000_0000]).concat());
}
