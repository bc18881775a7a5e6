use ash::vk::{self, Extent3D, ImageAspectFlags as Aspects, ImageLayout, Offset3D};

use crate::harness::{Gpu, RGBA8, image_2d};

const GENERAL: ImageLayout = ImageLayout::GENERAL;

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn large_fills_copies_and_updates_touch_exactly_their_bytes() {
    const WORDS: usize = 300_001;
    let gpu = Gpu::new();
    let (source, target) = (gpu.buffer(&counting(WORDS as u32)), gpu.buffer(&vec![0; 2 * WORDS]));
    gpu.run(|cmd| unsafe {
        gpu.cmd_fill_buffer(cmd, target.handle, 8, vk::WHOLE_SIZE, 0x0102_0304);
        gpu.barrier(cmd);
        let regions = [vk::BufferCopy2::default().src_offset(4).dst_offset(40).size(4 * (WORDS as u64 - 2))];
        gpu.cmd_copy_buffer2(
            cmd,
            &vk::CopyBufferInfo2::default().src_buffer(source.handle).dst_buffer(target.handle).regions(&regions),
        );
        gpu.cmd_update_buffer(cmd, target.handle, 12, &[5, 0, 0, 0, 6, 0, 0, 0]);
    });
    let mut expected = vec![0x0102_0304; 2 * WORDS];
    expected[..5].copy_from_slice(&[0, 0, 0x0102_0304, 5, 6]);
    expected[10..][..WORDS - 2].copy_from_slice(&source.read()[1..WORDS - 1]);
    assert!(target.read() == expected);
}

#[test]
fn buffer_rows_may_be_longer_than_the_region() {
    let gpu = Gpu::new();
    let (image, source) = (gpu.image_of(image_2d(RGBA8, 3, 2).array_layers(3), &[0; 18]), gpu.buffer(&counting(40)));
    let regions = [vk::BufferImageCopy2::default()
        .buffer_offset(4)
        .buffer_row_length(5)
        .buffer_image_height(4)
        .image_subresource(image.layers(0).base_array_layer(1).layer_count(2))
        .image_offset(Offset3D { x: 1, y: 0, z: 0 })
        .image_extent(Extent3D { width: 2, height: 2, depth: 1 })];
    let info = vk::CopyBufferToImageInfo2::default().src_buffer(source.handle).dst_image(image.handle);
    gpu.run(|cmd| unsafe { gpu.cmd_copy_buffer_to_image2(cmd, &info.dst_image_layout(GENERAL).regions(&regions)) });
    assert_eq!(gpu.texels(&image), [0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 6, 7, 0, 21, 22, 0, 26, 27]);
}

#[test]
fn layers_are_copied_to_depth_slices() {
    let gpu = Gpu::new();
    let array = gpu.image_of(image_2d(RGBA8, 2, 1).array_layers(3), &counting(6));
    let extent = Extent3D { width: 2, height: 1, depth: 4 };
    let volume = gpu.image_of(image_2d(RGBA8, 2, 1).image_type(vk::ImageType::TYPE_3D).extent(extent), &[9; 8]);
    let region = vk::ImageCopy::default()
        .src_subresource(array.layers(0).base_array_layer(1).layer_count(2))
        .dst_subresource(volume.layers(0))
        .dst_offset(Offset3D { x: 0, y: 0, z: 2 })
        .extent(extent.depth(2));
    gpu.run(|cmd| unsafe { gpu.cmd_copy_image(cmd, array.handle, GENERAL, volume.handle, GENERAL, &[region]) });
    assert_eq!(gpu.texels(&volume), [9, 9, 9, 9, 2, 3, 4, 5]);
}

#[test]
fn clears_keep_to_their_levels_layers_and_aspects() {
    let gpu = Gpu::new();
    let color = gpu.image(image_2d(RGBA8, 2, 2).mip_levels(2).array_layers(2));
    let both = gpu.image(image_2d(vk::Format::D32_SFLOAT_S8_UINT, 2, 2));
    let rest = color.range.base_mip_level(1).level_count(vk::REMAINING_MIP_LEVELS);
    let rest = rest.base_array_layer(1).layer_count(vk::REMAINING_ARRAY_LAYERS);
    gpu.run(|cmd| unsafe {
        for (float32, range) in [([1.0, 0.0, 0.0, 0.0], color.range), ([0.0, 0.0, 1.0, 0.2], rest)] {
            gpu.cmd_clear_color_image(cmd, color.handle, GENERAL, &vk::ClearColorValue { float32 }, &[range]);
            gpu.barrier(cmd);
        }
        for (depth, stencil, range) in [(0.25, 1, both.range), (1.0, 0x142, both.range.aspect_mask(Aspects::STENCIL))] {
            gpu.cmd_clear_depth_stencil_image(
                cmd,
                both.handle,
                GENERAL,
                &vk::ClearDepthStencilValue { depth, stencil },
                &[range],
            );
            gpu.barrier(cmd);
        }
    });
    assert_eq!(gpu.texels(&color), [0xff; 8]);
    assert_eq!(gpu.download(&color, color.layers(1)), [0xff, 0x33ff_0000]);
    assert_eq!(gpu.download(&both, both.layers(0).aspect_mask(Aspects::DEPTH)), [0.25f32.to_bits(); 4]);
    assert_eq!(gpu.download(&both, both.layers(0).aspect_mask(Aspects::STENCIL))[0], 0x4242_4242);
}

#[test]
fn blits_mirror_filter_and_convert_each_layer() {
    let gpu = Gpu::new();
    let texels = [0, 20, 40, 60, 0, 20, 40, 60, 100, 100, 8, 8, 200, 200, 8, 8];
    let source = gpu.image_of(image_2d(RGBA8, 4, 2).array_layers(2), &texels);
    let target = gpu.image(image_2d(vk::Format::B8G8R8A8_UNORM, 2, 1).array_layers(2));
    let region = vk::ImageBlit::default()
        .src_subresource(source.layers(0))
        .src_offsets([Offset3D::default(), Offset3D { x: 4, y: 2, z: 1 }])
        .dst_subresource(target.layers(0))
        .dst_offsets([Offset3D { x: 2, y: 0, z: 0 }, Offset3D { x: 0, y: 1, z: 1 }]);
    gpu.run(|cmd| unsafe {
        gpu.cmd_blit_image(cmd, source.handle, GENERAL, target.handle, GENERAL, &[region], vk::Filter::LINEAR)
    });
    assert_eq!(gpu.texels(&target), [50, 10, 8, 150].map(|red| red << 16));
}

#[test]
fn copies_of_compressed_images_count_in_blocks_and_are_decoded() {
    const RED: [u32; 2] = [0xf800, 0];
    const GREEN: [u32; 2] = [0x07e0, 0];
    const BLUE: [u32; 2] = [0x001f, 0];
    let gpu = Gpu::new();
    // Three by two blocks, of which the last column and row are cut short.
    let image = gpu.image_of(image_2d(vk::Format::BC1_RGB_UNORM_BLOCK, 10, 6), [RED; 6].as_flattened());
    let plain = gpu.image_of(image_2d(vk::Format::R32G32_UINT, 1, 1), &BLUE);
    let (source, picture) = (gpu.buffer([GREEN, RED, BLUE].as_flattened()), gpu.image(image_2d(RGBA8, 10, 6)));
    let layers = image.layers(0);
    let last_column = vk::BufferImageCopy::default()
        .buffer_row_length(8)
        .image_subresource(layers)
        .image_offset(Offset3D { x: 8, y: 0, z: 0 })
        .image_extent(Extent3D { width: 2, height: 6, depth: 1 });
    let one_block = vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(plain.extent);
    let one_block = one_block.dst_offset(Offset3D { x: 4, y: 0, z: 0 });
    let whole = [Offset3D::default(), Offset3D { x: 10, y: 6, z: 1 }];
    let blit =
        vk::ImageBlit { src_subresource: layers, src_offsets: whole, dst_subresource: layers, dst_offsets: whole };
    gpu.run(|cmd| unsafe {
        gpu.cmd_copy_buffer_to_image(cmd, source.handle, image.handle, GENERAL, &[last_column]);
        gpu.barrier(cmd);
        gpu.cmd_copy_image(cmd, plain.handle, GENERAL, image.handle, GENERAL, &[one_block]);
        gpu.barrier(cmd);
        gpu.cmd_blit_image(cmd, image.handle, GENERAL, picture.handle, GENERAL, &[blit], vk::Filter::NEAREST);
    });
    assert_eq!(gpu.texels(&image)[..12], *[RED, BLUE, GREEN, RED, RED, BLUE].as_flattened());
    let colors = [[0xff, 0xff_0000, 0xff00], [0xff, 0xff, 0xff_0000]];
    assert!(gpu.texels(&picture).into_iter().eq((0..60).map(|n| colors[n / 40][n % 10 / 4] | 0xff00_0000)));
}
