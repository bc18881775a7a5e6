//! The values of `gl_Max…`, to which glslang also holds shaders. Its C interface has no defaults.

use glslang_sys::{glslang_limits_t, glslang_resource_t};

pub fn limits() -> glslang_resource_t {
    // SAFETY: the struct holds only integers and Booleans.
    let mut all = glslang_resource_t { limits: glslang_limits_t::default(), ..unsafe { std::mem::zeroed() } };
    all.__bindgen_anon_1.max_dual_source_draw_buffers_ext = 1;
    macro_rules! set {
        ($($value:literal: $($field:ident)*;)*) => { $($(all.$field = $value;)*)* };
    }
    set! {
        -8: min_program_texel_offset;
        1: max_compute_atomic_counter_buffers max_tess_control_texture_image_units max_atomic_counter_bindings
            max_fragment_atomic_counter_buffers max_combined_atomic_counter_buffers max_mesh_work_group_size_y_nv
            max_mesh_work_group_size_z_nv max_task_work_group_size_y_nv max_task_work_group_size_z_nv;
        4: max_transform_feedback_buffers max_mesh_view_count_nv max_mesh_view_count_ext;
        6: max_clip_planes;
        7: max_program_texel_offset;
        8: max_varying_vectors max_clip_distances max_compute_image_uniforms max_compute_atomic_counters max_image_units
            max_combined_image_units_and_fragment_outputs max_combined_shader_output_resources
            max_fragment_image_uniforms max_combined_image_uniforms max_fragment_atomic_counters
            max_combined_atomic_counters max_cull_distances max_combined_clip_and_cull_distances max_samples;
        15: max_fragment_input_vectors;
        16: max_fragment_uniform_vectors max_vertex_output_vectors max_compute_texture_image_units
            max_geometry_texture_image_units max_tess_control_output_components max_tess_evaluation_texture_image_units
            max_viewports;
        32: max_lights max_texture_units max_texture_coords max_vertex_texture_image_units max_texture_image_units
            max_draw_buffers max_patch_vertices max_mesh_work_group_size_x_nv max_task_work_group_size_x_nv;
        60: max_varying_components;
        64: max_vertex_attribs max_varying_floats max_vertex_output_components max_geometry_input_components
            max_geometry_uniform_components max_tess_gen_level max_transform_feedback_interleaved_components;
        80: max_combined_texture_image_units;
        128: max_vertex_uniform_vectors max_geometry_output_components max_fragment_input_components
            max_geometry_varying_components max_tess_control_input_components max_tess_evaluation_input_components
            max_tess_evaluation_output_components max_mesh_work_group_size_x_ext max_mesh_work_group_size_y_ext
            max_mesh_work_group_size_z_ext max_task_work_group_size_x_ext max_task_work_group_size_y_ext
            max_task_work_group_size_z_ext;
        256: max_geometry_output_vertices max_mesh_output_vertices_nv max_mesh_output_vertices_ext
            max_mesh_output_primitives_ext;
        512: max_mesh_output_primitives_nv;
        1024: max_compute_work_group_size_x max_compute_work_group_size_y max_compute_work_group_size_z
            max_compute_uniform_components max_geometry_total_output_components max_tess_control_uniform_components
            max_tess_evaluation_uniform_components;
        4096: max_vertex_uniform_components max_fragment_uniform_components max_tess_control_total_output_components;
        16384: max_atomic_counter_buffer_size;
        65535: max_compute_work_group_count_x max_compute_work_group_count_y max_compute_work_group_count_z;
    }
    all
}
