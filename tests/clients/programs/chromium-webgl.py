"""Chromium's ANGLE on Vulkan: WebGL 2 with a uniform block, instancing, mipmaps and 4x MSAA."""

# apt: chromium
# picture: 16 1.5
import base64
import re
from pathlib import Path

from harness.client import CHROMIUM, device, program, require, result

PAGE = """<!doctype html><canvas id=c width=480 height=360></canvas><pre id=o>ERROR the script did not end</pre><script>
try {
const gl = c.getContext("webgl2", {antialias: true, preserveDrawingBuffer: true});
if (!gl) throw "no WebGL 2 context";
const head = `#version 300 es
precision highp float;
layout(std140) uniform Block { vec3 light; float spread; mat3 turn; float gain[2]; };
`;
const program = gl.createProgram();
for (const [type, text] of [[gl.VERTEX_SHADER, `
in vec3 position; out vec3 normal; out vec2 uv; flat out int id;
void main() {
  vec3 p = turn * (position + spread * vec3(gl_InstanceID % 3 - 1, gl_InstanceID / 3 - 1, 0));
  normal = turn * position; uv = position.xy; id = gl_InstanceID;
  gl_Position = vec4(p.x * 1.5, p.y * 2., p.z, p.z + 8.);
}`], [gl.FRAGMENT_SHADER, `
uniform sampler2D map; in vec3 normal; in vec2 uv; flat in int id; out vec4 color;
void main() {
  vec3 base = texture(map, uv).rgb;
  if (id == 4 && fract(uv.y * 3.) < .3) discard;
  color = vec4(base * (gain[0] + gain[1] * max(dot(normalize(normal), light), 0.)), id == 1 ? .5 : 1.);
}`]]) {
  const shader = gl.createShader(type);
  gl.shaderSource(shader, head + text); gl.compileShader(shader); gl.attachShader(program, shader);
}
gl.linkProgram(program);
if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw gl.getProgramInfoLog(program);
gl.useProgram(program);
const upload = (target, data) => {
  const b = gl.createBuffer(); gl.bindBuffer(target, b); gl.bufferData(target, data, gl.STATIC_DRAW); return b;
};
gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, upload(gl.UNIFORM_BUFFER, new Float32Array(
  [.48, .6, -.64, 2.1,  .8, 0, .6, 9,  0, 1, 0, 9,  -.6, 0, .8, 9,  .25, 9, 9, 9,  .9, 9, 9, 9])));
const points = [], indices = [], texels = [];
for (let i = 0; i <= 24; i++) for (let j = 0; j <= 24; j++) {
  const a = i * Math.PI / 24, b = j * Math.PI / 12, k = i * 25 + j;
  points.push(Math.sin(a) * Math.cos(b), Math.cos(a), Math.sin(a) * Math.sin(b));
  if (i < 24 && j < 24) indices.push(k, k + 1, k + 25, k + 1, k + 26, k + 25);
}
upload(gl.ARRAY_BUFFER, new Float32Array(points));
upload(gl.ELEMENT_ARRAY_BUFFER, new Uint16Array(indices));
gl.enableVertexAttribArray(0); gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
for (let y = 0; y < 64; y++) for (let x = 0; x < 64; x++)
  texels.push(170 + 80 * Math.sin(x * Math.PI / 16), 170 + 80 * Math.sin(y * Math.PI / 32), 140);
gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB8, 64, 64, 0, gl.RGB, gl.UNSIGNED_BYTE, new Uint8Array(texels));
gl.generateMipmap(gl.TEXTURE_2D);
gl.enable(gl.DEPTH_TEST); gl.enable(gl.BLEND);
gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
gl.clearColor(.1, .2, .3, 1); gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
gl.drawElementsInstanced(gl.TRIANGLES, indices.length, gl.UNSIGNED_SHORT, 0, 9);
const error = gl.getError();
if (error) throw "GL error " + error;
const name = gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
o.textContent = `OK|${name}|${gl.getParameter(gl.SAMPLES)}|${c.toDataURL().split(",")[1]}`;
} catch (e) { o.textContent = "ERROR " + e; }
</script>"""
Path("page.html").write_text(PAGE)
out, _ = program(*CHROMIUM, "--disable-software-rasterizer", "--dump-dom", Path("page.html").absolute().as_uri())
found = re.findall(r'<pre id="o">([^<]*)', out)
require(found and found[0].startswith("OK|"), found[0] if found else "Chromium printed no page")
_, name, samples, picture = found[0].split("|")
device(name)
require(samples == "4", f"{samples} samples a pixel, not 4")
Path("webgl.png").write_bytes(base64.b64decode(picture))
result("WebGL 2 with 4x MSAA")
