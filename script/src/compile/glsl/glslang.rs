//! glslang's C interface. The `glslang` crate's wrapper can neither emit line numbers nor assign locations.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use glslang_sys::{self as sys, glslang_messages_t as Messages, glslang_shader_options_t as Options};
use softlane_shader::Stage;

use super::limits::limits;
use crate::TargetEnv;

pub struct Request<'a> {
    /// Compilation units that are linked into one stage.
    pub units: &'a [&'a str],
    pub stage: Stage,
    pub target: TargetEnv,
    /// Asks for `OpLine`, and for `OpSource` with this text.
    pub debug: Option<DebugSource<'a>>,
    /// Accepts uniforms outside blocks and variables without a location or binding. Those without a set get this one.
    pub automatic_set: Option<u32>,
    /// Changes the text between preprocessing and parsing.
    pub rewrite: Option<fn(&str) -> String>,
}

#[derive(Clone, Copy)]
pub struct DebugSource<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// An `#include` line.
pub struct Include<'a> {
    pub name: &'a str,
    /// The name of the file that it stands in.
    pub includer: &'a str,
    pub depth: usize,
}

/// Gives the full name and the text of an included file.
pub type Includer<'a> = &'a mut dyn FnMut(Include) -> Option<(String, String)>;

pub struct Failure {
    /// The unit that does not parse. `None` if linking fails.
    pub unit: Option<usize>,
    pub log: String,
}

pub fn compile(request: &Request, includer: Includer) -> Result<Vec<u32>, Failure> {
    // SAFETY: it is called once, and before any other function of glslang.
    static STARTED: LazyLock<bool> = LazyLock::new(|| unsafe { sys::glslang_initialize_process() } != 0);
    if !*STARTED {
        return Err(Failure { unit: None, log: "glslang did not start".into() });
    }
    let mut includes = Includes { includer, results: Vec::new() };
    let parse = |(unit, text): (usize, &&str)| {
        Shader::parse(text, request, &mut includes).map_err(|log| Failure { unit: Some(unit), log })
    };
    let shaders = request.units.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()?;
    link(&shaders, request).map_err(|log| Failure { unit: None, log })
}

struct Shader(*mut sys::glslang_shader_t);

impl Shader {
    fn parse(text: &str, request: &Request, includes: &mut Includes) -> Result<Self, String> {
        let (code, limits) = (c_string(&escape_again(text)), limits());
        let (client_version, target_language_version) = versions(request.target);
        let input = sys::glslang_input_t {
            language: sys::glslang_source_t::GLSL,
            stage: glslang_stage(request.stage),
            client: sys::glslang_client_t::Vulkan,
            client_version,
            target_language: sys::glslang_target_language_t::SPIRV,
            target_language_version,
            code: code.as_ptr(),
            default_version: 100,
            default_profile: sys::glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages: Messages::DEFAULT,
            resource: &limits,
            callbacks: sys::glsl_include_callbacks_t {
                include_system: Some(include),
                include_local: Some(include),
                free_include_result: None,
            },
            callbacks_ctx: ptr::from_mut(includes).cast(),
        };
        // SAFETY: the input is complete, and all that it points to outlives the parse, which is its last use.
        // glslang copies the set's name and the rewritten text.
        unsafe {
            let shader = Self(sys::glslang_shader_create(&input));
            if let Some(set) = request.automatic_set {
                let options = Options::AUTO_MAP_BINDINGS | Options::AUTO_MAP_LOCATIONS | Options::VULKAN_RULES_RELAXED;
                sys::glslang_shader_set_options(shader.0, options.0);
                sys::glslang_shader_set_resource_set_binding(shader.0, &c_string(&set.to_string()).as_ptr(), 1);
            }
            let preprocessed = sys::glslang_shader_preprocess(shader.0, &input) != 0;
            if let Some(rewrite) = request.rewrite {
                let text = rewrite(&owned(sys::glslang_shader_get_preprocessed_code(shader.0)));
                sys::glslang_shader_set_preprocessed_code(shader.0, c_string(&text).as_ptr());
            }
            let parsed = preprocessed && sys::glslang_shader_parse(shader.0, &input) != 0;
            if parsed { Ok(shader) } else { Err(owned(sys::glslang_shader_get_info_log(shader.0))) }
        }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and the program that used it is gone.
        unsafe { sys::glslang_shader_delete(self.0) }
    }
}

struct Program(*mut sys::glslang_program_t);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        unsafe { sys::glslang_program_delete(self.0) }
    }
}

fn link(shaders: &[Shader], request: &Request) -> Result<Vec<u32>, String> {
    if shaders.is_empty() {
        return Err("the shader has no source".into());
    }
    let stage = glslang_stage(request.stage);
    let mut options = sys::glslang_spv_options_t {
        generate_debug_info: request.debug.is_some(),
        strip_debug_info: false,
        disable_optimizer: true,
        optimize_size: false,
        disassemble: false,
        validate: false,
        emit_nonsemantic_shader_debug_info: false,
        emit_nonsemantic_shader_debug_source: false,
        compile_only: false,
        optimize_allow_expanded_id_bound: false,
    };
    // SAFETY: the shaders outlive the program, which has code for `stage` once they are linked. glslang copies the
    // source's name and text, and writes as many words as it has announced.
    unsafe {
        let program = Program(sys::glslang_program_create());
        shaders.iter().for_each(|shader| sys::glslang_program_add_shader(program.0, shader.0));
        let linked = sys::glslang_program_link(program.0, (Messages::VULKAN_RULES | Messages::SPV_RULES).0) != 0
            && (request.automatic_set.is_none() || sys::glslang_program_map_io(program.0) != 0);
        if !linked {
            return Err(owned(sys::glslang_program_get_info_log(program.0)));
        }
        if let Some(DebugSource { name, text }) = request.debug {
            sys::glslang_program_set_source_file(program.0, stage, c_string(name).as_ptr());
            sys::glslang_program_add_source_text(program.0, stage, text.as_ptr().cast(), text.len());
        }
        sys::glslang_program_SPIRV_generate_with_options(program.0, stage, &mut options);
        let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program.0)];
        sys::glslang_program_SPIRV_get(program.0, words.as_mut_ptr());
        Ok(words)
    }
}

struct Includes<'a> {
    includer: Includer<'a>,
    /// What glslang has been given, with the strings that it points to.
    results: Vec<(Box<sys::glsl_include_result_t>, [CString; 2])>,
}

unsafe extern "C" fn include(
    context: *mut c_void,
    name: *const c_char,
    includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: the context is the `Includes` that `Shader::parse` has lent, and glslang passes C strings.
    let (includes, name, includer) = unsafe { (&mut *context.cast::<Includes>(), owned(name), owned(includer)) };
    let Some((name, text)) = (includes.includer)(Include { name: &name, includer: &includer, depth }) else {
        return ptr::null_mut();
    };
    let (name, text) = (c_string(&name), c_string(&escape_again(&text)));
    let result = sys::glsl_include_result_t {
        header_name: name.as_ptr(),
        header_data: text.as_ptr(),
        header_length: text.count_bytes(),
    };
    &raw mut *includes.results.push_mut((Box::new(result), [name, text])).0
}

/// glslang's C interface scans a source twice, and undoes the escapes of strings, such as `debugPrintfEXT`'s, both times.
fn escape_again(text: &str) -> String {
    let escape = |line: &str| match line.trim_start().strip_prefix('#').map(str::trim_start) {
        Some(directive) if !directive.starts_with("define") => line.into(),
        _ => {
            let (mut escaped, mut letters) = (String::new(), line.chars());
            while let Some(letter) = letters.next() {
                escaped.push(letter);
                // A backslash at the end of a line joins it to the next.
                if letter == '\\' && !letters.as_str().trim().is_empty() {
                    escaped += if letters.as_str().starts_with(['"', '\\']) { r"\\" } else { r"\" };
                    escaped.extend(letters.next());
                }
            }
            escaped
        }
    };
    text.split_inclusive('\n').map(escape).collect()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// # Safety
/// `text` must be a C string.
unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: the caller promises it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

fn glslang_stage(stage: Stage) -> sys::glslang_stage_t {
    use sys::glslang_stage_t::*;
    match stage {
        Stage::Vertex => Vertex,
        Stage::TessellationControl => TesselationControl,
        Stage::TessellationEvaluation => TesselationEvaluation,
        Stage::Geometry => Geometry,
        Stage::Fragment => Fragment,
        Stage::Compute => Compute,
    }
}

fn versions(target: TargetEnv) -> (sys::glslang_target_client_version_t, sys::glslang_target_language_version_t) {
    use sys::glslang_target_client_version_t::*;
    use sys::glslang_target_language_version_t::*;
    let vulkan = [Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4];
    let spirv = [SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6];
    (vulkan[target.vulkan_minor as usize], spirv[target.spirv_minor as usize])
}
