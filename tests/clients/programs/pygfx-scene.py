"""pygfx: lit and shadowed meshes; lines, points, text and transparency; a ray-marched volume."""

# pip: wgpu==0.33.0 pygfx==0.17.0
# picture: 16 1
import numpy as np
from PIL import Image
from wgpu.backends.wgpu_native.extras import set_instance_extras

from harness.client import device, result

set_instance_extras(backends=["Vulkan"])
import pygfx as gfx

rng = np.random.default_rng(2)
renderer = gfx.WgpuRenderer(gfx.Texture(dim=2, size=(480, 360, 1), format="4xu1"), pixel_ratio=1)
device(renderer.device.adapter.info["device"])


def shoot(name: str, eye: tuple[float, float, float], *things: gfx.WorldObject) -> None:
    scene = gfx.Scene()
    scene.add(gfx.Background.from_color("#203040"), *things)
    camera = gfx.PerspectiveCamera(50, 4 / 3, depth_range=(0.1, 500))
    camera.local.position = eye
    camera.look_at((0, 0, 0))
    renderer.render(scene, camera)
    Image.fromarray(renderer.snapshot()).save(f"{name}.png")


y, x = np.mgrid[:128, :128]
tiles = np.stack([150 + 90 * np.sin(x / 5), 150 + 90 * np.sin(y / 7), x + 90, x * 0 + 255], 2).astype("u1")
floor = gfx.Mesh(gfx.plane_geometry(9, 9), gfx.MeshPhongMaterial(map=gfx.Texture(tiles, dim=2, generate_mipmaps=True)))
floor.local.euler_x, floor.local.y, floor.receive_shadow = -np.pi / 2, -1.6, True
knot = gfx.Mesh(
    gfx.torus_knot_geometry(1, 0.3, 128, 24), gfx.MeshStandardMaterial(color="#e09040", roughness=0.35, metalness=0.3)
)
knot.cast_shadow = True
sun = gfx.DirectionalLight(intensity=2.5, cast_shadow=True)
sun.local.position = (3, 8, 2)
sun.shadow.camera.width = sun.shadow.camera.height = 12
shoot("mesh", (2, 2.5, 5), floor, knot, sun, gfx.AmbientLight(intensity=0.4))

t = np.linspace(0, 25, 600)
helix = np.stack([np.cos(t) * 2, t / 8 - 1.5, np.sin(t) * 2], 1).astype("f4")
label = gfx.Text(text="Layout 140", font_size=0.7, material=gfx.TextMaterial(color="#fff", aa=True))
label.local.y = 2.1
shoot(
    "plot",
    (0.5, 1, 6.5),
    label,
    gfx.Line(gfx.Geometry(positions=helix), gfx.LineMaterial(thickness=5, color="#6cf", aa=True)),
    gfx.Points(
        gfx.Geometry(
            positions=rng.normal(0, 1, (1500, 3)).astype("f4"), colors=rng.uniform(0.3, 1, (1500, 3)).astype("f4")
        ),
        gfx.PointsMaterial(size=7, color_mode="vertex", aa=True),
    ),
    gfx.Mesh(gfx.sphere_geometry(1.2), gfx.MeshBasicMaterial(color="#f44", opacity=0.5, alpha_mode="weighted_blend")),
)

z, y, x = np.mgrid[-1:1:48j, -1:1:48j, -1:1:48j]
field = (np.exp(-2 * (x * x + y * y + z * z)) * (0.6 + 0.4 * np.sin(9 * x) * np.cos(7 * y + 5 * z))).astype("f4")
volume = gfx.Volume(
    gfx.Geometry(grid=gfx.Texture(field, dim=3)),
    gfx.VolumeMipMaterial(clim=(0, 1), map=gfx.cm.viridis, interpolation="linear"),
)
volume.local.position = (-24, -24, -24)
shoot("volume", (40, 30, 70), volume)
result("3 scenes")
