//! Vulkan's enumerants by name. Amber writes `less_or_equal` where VkRunner writes `VK_COMPARE_OP_LESS_OR_EQUAL`; both
//! are found through the names that ash prints.

use std::fmt::Debug;

use ash::vk;

pub trait Named: Copy + Debug {
    const DESCRIPTION: &str;
    const PREFIX: &str;

    fn all() -> impl Iterator<Item = Self>;

    fn from_name(name: &str) -> Option<Self> {
        let plain = |name: &str| name.trim_end_matches("_EXT").trim_end_matches("_BIT").replace('_', "").to_uppercase();
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, standard)| standard);
        let name = plain(name.strip_prefix(Self::PREFIX).unwrap_or(name));
        Self::all().find(|value| plain(&format!("{value:?}")) == name)
    }
}

/// Amber's own spellings, and the OpenGL names that VkRunner takes from piglit.
const ALIASES: &[(&str, &str)] = &[
    ("substract", "subtract"),
    ("reverse_substract", "reverse_subtract"),
    ("costant_alpha", "constant_alpha"),
    ("invert_org", "invert_ovg"),
    ("mirrored_clamp_to_edge", "mirror_clamp_to_edge"),
    ("GL_POINTS", "POINT_LIST"),
    ("GL_LINES", "LINE_LIST"),
    ("GL_LINE_STRIP", "LINE_STRIP"),
    ("GL_TRIANGLES", "TRIANGLE_LIST"),
    ("GL_TRIANGLE_STRIP", "TRIANGLE_STRIP"),
    ("GL_TRIANGLE_FAN", "TRIANGLE_FAN"),
    ("GL_LINES_ADJACENCY", "LINE_LIST_WITH_ADJACENCY"),
    ("GL_LINE_STRIP_ADJACENCY", "LINE_STRIP_WITH_ADJACENCY"),
    ("GL_TRIANGLES_ADJACENCY", "TRIANGLE_LIST_WITH_ADJACENCY"),
    ("GL_TRIANGLE_STRIP_ADJACENCY", "TRIANGLE_STRIP_WITH_ADJACENCY"),
    ("GL_PATCHES", "PATCH_LIST"),
];

macro_rules! named {
    ($($type:ident, $description:literal, $prefix:literal, $raw:expr;)*) => {$(
        impl Named for vk::$type {
            const DESCRIPTION: &str = $description;
            const PREFIX: &str = $prefix;

            fn all() -> impl Iterator<Item = Self> {
                $raw.map(Self::from_raw)
            }
        }
    )*};
}

named! {
    BlendFactor, "a blend factor", "VK_BLEND_FACTOR_", 0..19;
    BlendOp, "a blend operation", "VK_BLEND_OP_", (0..5).chain(Self::ZERO_EXT.as_raw()..=Self::BLUE_EXT.as_raw());
    BorderColor, "a border colour", "VK_BORDER_COLOR_", 0..6;
    ColorComponentFlags, "a colour component", "VK_COLOR_COMPONENT_", (0..4).map(|bit| 1 << bit);
    CompareOp, "a compare operation", "VK_COMPARE_OP_", 0..8;
    Filter, "a filter", "VK_FILTER_", 0..2;
    FrontFace, "a winding", "VK_FRONT_FACE_", 0..2;
    LogicOp, "a logic operation", "VK_LOGIC_OP_", 0..16;
    PolygonMode, "a polygon mode", "VK_POLYGON_MODE_", 0..3;
    PrimitiveTopology, "a topology", "VK_PRIMITIVE_TOPOLOGY_", 0..11;
    SamplerAddressMode, "an address mode", "VK_SAMPLER_ADDRESS_MODE_", 0..5;
    SamplerMipmapMode, "a filter", "VK_SAMPLER_MIPMAP_MODE_", 0..2;
    ShaderStageFlags, "a shader stage", "VK_SHADER_STAGE_", (0..6).map(|bit| 1 << bit);
    StencilOp, "a stencil operation", "VK_STENCIL_OP_", 0..8;
    SubgroupFeatureFlags, "a kind of subgroup operation", "VK_SUBGROUP_FEATURE_", (0..8).map(|bit| 1 << bit);
    VertexInputRate, "`vertex` or `instance`", "VK_VERTEX_INPUT_RATE_", 0..2;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_found() {
        assert_eq!(Named::from_name("VK_COMPARE_OP_LESS_OR_EQUAL"), Some(vk::CompareOp::LESS_OR_EQUAL));
        assert_eq!(Named::from_name("color_dodge"), Some(vk::BlendOp::COLORDODGE_EXT));
        assert_eq!(Named::from_name("VK_COLOR_COMPONENT_B_BIT"), Some(vk::ColorComponentFlags::B));
        assert_eq!(Named::from_name("GL_PATCHES"), Some(vk::PrimitiveTopology::PATCH_LIST));
        assert_eq!(vk::CompareOp::from_name("VK_LOGIC_OP_AND"), None);
    }
}
