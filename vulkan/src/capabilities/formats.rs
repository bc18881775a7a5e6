//! What formats and images can be used for. The table of formats itself is in `softlane-texel`.

use ash::vk::{self, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use softlane_device::texel::{Aspect, Format, MAX_IMAGE_BYTES};

use super::limits::{ALL_SAMPLE_COUNTS, LIMITS, SAMPLE_COUNTS};

/// Each usage, and the features of which it needs one.
const USAGES: [(Usage, Features); 5] = [
    (Usage::SAMPLED, Features::SAMPLED_IMAGE),
    (Usage::STORAGE, Features::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
];

const ATTACHMENT: Features =
    Features::from_raw(Features::COLOR_ATTACHMENT.as_raw() | Features::DEPTH_STENCIL_ATTACHMENT.as_raw());

pub fn properties(format: vk::Format) -> vk::FormatProperties {
    let Some(format) = Format::from_raw(format.as_raw() as u32) else { return Default::default() };
    let image = Features::from_raw(format.image_features().bits());
    vk::FormatProperties {
        // Only a copy command keeps the decoded texels of a compressed image up to date.
        linear_tiling_features: if format.is_compressed() { Features::empty() } else { image },
        optimal_tiling_features: image,
        buffer_features: Features::from_raw(format.buffer_features().bits()),
    }
}

/// The same in wider flags, which also tell what the shader need not know of a format.
pub fn properties3(format: vk::Format) -> vk::FormatProperties3<'static> {
    use vk::FormatFeatureFlags2 as Wide;

    let widen = |features: Features| {
        let storable = features.intersects(Features::STORAGE_IMAGE | Features::STORAGE_TEXEL_BUFFER);
        let formatless = Wide::STORAGE_READ_WITHOUT_FORMAT | Wide::STORAGE_WRITE_WITHOUT_FORMAT;
        Wide::from_raw(features.as_raw().into()) | if storable { formatless } else { Wide::empty() }
    };
    let has_depth =
        Format::from_raw(format.as_raw() as u32).is_some_and(|format| format.plane(Aspect::Depth).is_some());
    let narrow = properties(format);
    let image = widen(narrow.optimal_tiling_features)
        | if has_depth { Wide::SAMPLED_IMAGE_DEPTH_COMPARISON } else { Wide::empty() };
    let wide = vk::FormatProperties3::default().buffer_features(widen(narrow.buffer_features));
    let linear = if narrow.linear_tiling_features.is_empty() { Wide::empty() } else { image };
    wide.linear_tiling_features(linear).optimal_tiling_features(image)
}

/// The limits of such images, if they are supported.
pub fn image_properties(info: &vk::PhysicalDeviceImageFormatInfo2) -> Option<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flags;

    let (format, all) = (Format::from_raw(info.format.as_raw() as u32)?, properties(info.format));
    let features = match info.tiling {
        vk::ImageTiling::LINEAR => all.linear_tiling_features,
        vk::ImageTiling::OPTIMAL => all.optimal_tiling_features,
        _ => return None,
    };
    let shows_blocks = !format.is_compressed() || info.flags.contains(Flags::BLOCK_TEXEL_VIEW_COMPATIBLE);
    let is_extended = info.flags.contains(Flags::EXTENDED_USAGE) && shows_blocks;
    let can_view = |view: Format| format.aspects().each().any(|aspect| view.can_view(format, aspect));
    let some_view_has = |needs: Features| {
        is_extended
            && Format::ALL.iter().any(|&view| can_view(view) && view.image_features().bits() & needs.as_raw() != 0)
    };
    let usable = USAGES
        .iter()
        .all(|&(usage, needs)| !info.usage.contains(usage) || features.intersects(needs) || some_view_has(needs));
    let sparse = Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY | Flags::SPARSE_ALIASED;
    let fits_type = !format.is_ycbcr() || info.ty == vk::ImageType::TYPE_2D;
    if features.is_empty()
        || info.flags.intersects(sparse | Flags::PROTECTED | Flags::DISJOINT)
        || !usable
        || !fits_type
    {
        return None;
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D => ([LIMITS.max_image_dimension1_d, 1, 1], LIMITS.max_image_array_layers),
        vk::ImageType::TYPE_2D => {
            ([LIMITS.max_image_dimension2_d, LIMITS.max_image_dimension2_d, 1], LIMITS.max_image_array_layers)
        }
        vk::ImageType::TYPE_3D => ([LIMITS.max_image_dimension3_d; 3], 1),
        _ => return None,
    };
    let multisampled = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && features.intersects(ATTACHMENT);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if format.is_ycbcr() { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: match multisampled {
            false => vk::SampleCountFlags::TYPE_1,
            true if info.usage.intersects(Usage::COLOR_ATTACHMENT | Usage::DEPTH_STENCIL_ATTACHMENT) => SAMPLE_COUNTS,
            true => ALL_SAMPLE_COUNTS,
        },
        max_resource_size: MAX_IMAGE_BYTES,
    })
}
