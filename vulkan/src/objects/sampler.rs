use std::sync::Arc;

use ash::vk;
use softlane_device::Sampler;
use softlane_device::texel::{AddressMode, ColorModel, Conversion, Reduction, SamplerDescriptor, SamplerState};

use super::device::Device;
use crate::abi::{Failure, Handle, Result, chain};
use crate::convert;

pub unsafe fn create(_: &Device, info: &vk::SamplerCreateInfo) -> Result<Arc<Sampler>> {
    let address =
        [address_mode(info.address_mode_u)?, address_mode(info.address_mode_v)?, address_mode(info.address_mode_w)?];
    let reduction: vk::SamplerReductionModeCreateInfo = chain::or_default(info.p_next);
    let reductions = [Reduction::Average, Reduction::Min, Reduction::Max];
    let ycbcr: vk::SamplerYcbcrConversionInfo = chain::or_default(info.p_next);
    let state = SamplerState {
        mag_filter: convert::filter(info.mag_filter.as_raw())?,
        min_filter: convert::filter(info.min_filter.as_raw())?,
        mipmap_filter: convert::filter(info.mipmap_mode.as_raw())?,
        address,
        compare: convert::when(info.compare_enable, || convert::compare_op(info.compare_op))?,
        unnormalized: info.unnormalized_coordinates != vk::FALSE,
        anisotropic: info.anisotropy_enable != vk::FALSE && info.max_anisotropy > 1.0,
        cube_seams: info.flags.contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
        reduction: convert::pick(reduction.reduction_mode.as_raw(), &reductions, "reduction mode")?,
        conversion: ycbcr.conversion.optional().copied(),
    };
    let custom: vk::SamplerCustomBorderColorCreateInfoEXT = chain::or_default(info.p_next);
    let descriptor = SamplerDescriptor {
        border: SamplerDescriptor::standard_border(info.border_color.as_raw() as u32)
            .unwrap_or(custom.custom_border_color.uint32),
        lod_bias: info.mip_lod_bias,
        min_lod: info.min_lod,
        max_lod: info.max_lod,
        max_anisotropy: info.max_anisotropy,
    };
    Ok(Arc::new(Sampler { state, descriptor }))
}

fn address_mode(mode: vk::SamplerAddressMode) -> Result<AddressMode> {
    use AddressMode::*;
    convert::pick(
        mode.as_raw(),
        &[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge],
        "address mode",
    )
}

pub fn create_conversion(_: &Device, info: &vk::SamplerYcbcrConversionCreateInfo) -> Result<Conversion> {
    use ColorModel::*;

    if !convert::format(info.format)?.is_ycbcr() {
        return Err(Failure::unsupported(format!("a Y'CbCr conversion of {:?}", info.format)));
    }
    Ok(Conversion {
        model: convert::pick(info.ycbcr_model.as_raw(), &[Rgb, Ycbcr, Bt709, Bt601, Bt2020], "colour model")?,
        narrow_range: info.ycbcr_range == vk::SamplerYcbcrRange::ITU_NARROW,
        swizzle: convert::swizzle(info.components),
        cosited: [info.x_chroma_offset, info.y_chroma_offset].map(|it| it == vk::ChromaLocation::COSITED_EVEN),
        chroma_filter: convert::filter(info.chroma_filter.as_raw())?,
    })
}
