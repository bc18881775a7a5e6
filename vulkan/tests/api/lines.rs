use ash::vk::{self, LineRasterizationModeKHR as Mode, PrimitiveTopology as Topology, SampleCountFlags as Samples};

use crate::harness::{Gpu, Graphics, RGBA8, image_2d};

/// Draws white lines through points in pixels, which is a GLSL expression of `i`. Gives the rows, top first.
fn draw(graphics: Graphics, [width, height]: [u32; 2], point: &str, count: u32) -> Vec<String> {
    let gpu = Gpu::new();
    let vertex = format!(
        "layout(location = 0) flat out int color;
        void main() {{ int i = gl_VertexIndex; color = -1; gl_Position = vec4({point} / vec2({width}, {height}) * 2 - 1, 0, 1); }}"
    );
    let [image, resolved] =
        [graphics.samples, Samples::TYPE_1].map(|it| gpu.image(image_2d(RGBA8, width, height).samples(it)));
    let is_multisampled = graphics.samples != Samples::TYPE_1;
    gpu.run(|cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics { vertex: &vertex, ..graphics });
        gpu.render(cmd, &image, Default::default(), || gpu.cmd_draw(cmd, count, 1, 0, 0));
        if is_multisampled {
            let region = vk::ImageResolve::default().src_subresource(image.layers(0)).dst_subresource(image.layers(0));
            let layout = vk::ImageLayout::GENERAL;
            gpu.barrier(cmd);
            gpu.cmd_resolve_image(cmd, image.handle, layout, resolved.handle, layout, &[region.extent(image.extent)]);
        }
    });
    let letter = |texel: &u32| match texel {
        0 => '.',
        &u32::MAX => '#',
        _ => '+',
    };
    let texels = gpu.texels(if is_multisampled { &resolved } else { &image });
    texels.chunks(width as usize).map(|row| row.iter().map(letter).collect()).collect()
}

fn lines<'a>(topology: Topology, mode: Mode, stipple: Option<(u32, u16)>) -> Graphics<'a> {
    let lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default().line_rasterization_mode(mode);
    let (factor, pattern) = stipple.unwrap_or((1, 0));
    let lines = lines.stippled_line_enable(stipple.is_some()).line_stipple_factor(factor).line_stipple_pattern(pattern);
    Graphics { topology, lines, ..Default::default() }
}

#[test]
fn bresenham_lines_draw_whole_pixels_whose_diamonds_they_leave() {
    let points = "vec2[](vec2(0.7, 0.5), vec2(5.7, 2.5), vec2(7.5, 3.4), vec2(6.4, 0.4))[i]";
    for samples in [Samples::TYPE_1, Samples::TYPE_4] {
        let picture =
            draw(Graphics { samples, ..lines(Topology::LINE_LIST, Mode::BRESENHAM, None) }, [8, 4], points, 4);
        assert_eq!(picture, ["##......", "..##..#.", "....#..#", ".......#"], "{samples:?}");
    }
}

#[test]
fn a_stipple_runs_on_along_a_strip_and_starts_again_in_a_list() {
    let stipple = Some((2, 0b1001_0110_0011_1101));
    let pattern = "##..########......####..##....##";
    for mode in [Mode::RECTANGULAR, Mode::BRESENHAM] {
        // So many lines are several jobs.
        let strip = draw(lines(Topology::LINE_STRIP, mode, stipple), [1024, 1], "vec2(3 * i + 0.1, 0.5)", 400);
        assert_eq!(strip[0][32..992], pattern.repeat(30), "{mode:?}");
        let list = draw(lines(Topology::LINE_LIST, mode, stipple), [16, 1], "vec2(5 * ((i + 1) / 2) + 0.1, 0.5)", 6);
        assert_eq!(list, ["##..###..###..#."], "{mode:?}");
    }
}
