"""llama.cpp: a transformer with random weights, in several quantisations, on Vulkan and on its CPU code."""

# pip: gguf==0.19.0
# conda: llama llama.cpp=9222
import gguf
import numpy as np

from harness.client import CACHE, close, program, result

WIDTH, HIDDEN, HEADS, LAYERS = 256, 768, 4, 2
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]

model = gguf.GGUFWriter("F16.gguf", "llama")
model.add_context_length(256)
model.add_embedding_length(WIDTH)
model.add_feed_forward_length(HIDDEN)
model.add_block_count(LAYERS)
model.add_head_count(HEADS)
model.add_head_count_kv(HEADS // 2)
model.add_layer_norm_rms_eps(1e-5)
model.add_tokenizer_model("llama")
model.add_token_list(TOKENS)
model.add_token_types([gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256])

block = {"attn_norm": [WIDTH], "attn_q": [WIDTH, WIDTH], "attn_k": [WIDTH // 2, WIDTH], "attn_v": [WIDTH // 2, WIDTH]}
block |= {"attn_output": [WIDTH, WIDTH], "ffn_norm": [WIDTH]}
block |= {"ffn_gate": [HIDDEN, WIDTH], "ffn_up": [HIDDEN, WIDTH], "ffn_down": [WIDTH, HIDDEN]}
shapes = {"token_embd": [len(TOKENS), WIDTH], "output_norm": [WIDTH], "output": [len(TOKENS), WIDTH]}
shapes |= {f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in block.items()}
rng = np.random.default_rng(5)
for name, shape in shapes.items():
    weights = rng.normal(0, shape[-1] ** -0.5, shape)
    model.add_tensor(f"{name}.weight", weights.astype("f2") if len(shape) == 2 else (1 + weights).astype("f4"))
model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()


def logits(kind: str, prompt: str, *options: str) -> np.ndarray:
    """llama.cpp takes a CPU device only if that is asked for by number."""
    command = [str(CACHE / "llama/bin/llama-debug"), "-m", f"{kind}.gguf", "-p", prompt, "-t", "1", "--no-warmup"]
    program(*command, "--save-logits", "--logits-output-dir", ".", *options, GGML_VK_VISIBLE_DEVICES="0")
    return np.fromfile(f"llamacpp-{kind}.bin", "f4")


# The shaders sum in half floats, and the CPU code quantises the activations too.
errors = []
# A long prompt multiplies matrices, and a short one a matrix by vectors.
LONG, SHORT = "Shaders run on processors, in many lanes at once.", "a"
for kind, prompt, attention in (
    ("F16", LONG, "off"),
    ("Q4_K_M", LONG, "on"),
    ("Q4_K_M", SHORT, "on"),
    ("Q8_0", SHORT, "off"),
):
    if kind != "F16":
        program(CACHE / "llama/bin/llama-quantize", "F16.gguf", f"{kind}.gguf", kind)
    got, want = (logits(kind, prompt, "-fa", attention, "-dev", where) for where in ("Vulkan0", "none"))
    errors.append(f"{kind} {close(kind, got, want, 2e-2 if kind == 'F16' else 6e-2):.1g}")
result(f"error against the CPU: {', '.join(errors)}")
