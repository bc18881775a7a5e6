#!/usr/bin/python3
"""Uses the command's HTML pages in Chromium, as a reader would.

Needs Debian's chromium-driver and python3-selenium. Screenshots are left in target/tmp/pages.
usage: tests/pages.py SOFTLANE
"""

import os
import shutil
import struct
import subprocess
import sys
import unittest
import zlib
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/tmp/pages"
SOFTLANE = Path(sys.argv.pop(1)).resolve()
MARKUP = "<img src=x onerror=\"document.title='broken'\">"


def softlane(status: int, *arguments: str | Path) -> None:
    done = subprocess.run([SOFTLANE, *arguments], cwd=WORK, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr


def write_png(name: str, odd_pixel: tuple[int, int, int, int]) -> None:
    """64x64 pixels of 16-bit RGBA: a gradient, but for the pixel at (40, 9)."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    def pixel(x: int, y: int) -> bytes:
        return struct.pack(">4H", *(odd_pixel if (x, y) == (40, 9) else (x * 1028, y * 1028, 30000, 65535)))

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(64)) for y in range(64))
    chunks = [(b"IHDR", struct.pack(">2I5B", 64, 64, 16, 6, 0, 0, 0)), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    (WORK / name).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks))


class Pages(unittest.TestCase):
    browser: webdriver.Chrome

    @classmethod
    def setUpClass(cls) -> None:
        shutil.rmtree(WORK, ignore_errors=True)
        WORK.mkdir(parents=True)
        options = webdriver.ChromeOptions()
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        for flag in ["--headless", "--disable-gpu", "--no-first-run", "--window-size=1500,1200", *quiet]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self) -> None:
        self.browser.save_screenshot(str(WORK / f"{self._testMethodName}.png"))
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource').length"), 0)
        self.assertTrue(self.browser.execute_script("return document.documentElement.scrollWidth <= innerWidth"))

    def open(self, name: str) -> None:
        self.browser.get((WORK / name).as_uri())

    def all(self, selector: str) -> list[WebElement]:
        return list(self.browser.find_elements(By.CSS_SELECTOR, selector))

    def values_at(self, picture: WebElement, x: int, y: int) -> str:
        """Points at a pixel, and gives what the page then says, with single spaces."""
        script = """const [picture, x, y] = arguments, box = picture.getBoundingClientRect();
            const scale = box.width / picture.naturalWidth;
            return [box.left + (x + 0.5) * scale, box.top + (y + 0.5) * scale].map(Math.floor);"""
        actions = ActionChains(self.browser)
        actions.w3c_actions.pointer_action.move_to_location(*self.browser.execute_script(script, picture, x, y))
        actions.perform()
        values = picture.find_element(By.XPATH, "ancestor::details/output")
        WebDriverWait(self.browser, 20).until(lambda _: values.text.startswith(f"({x}, {y})"))
        return " ".join(values.text.split())

    def test_zoom_finds_one_pixel_and_gives_its_exact_values(self) -> None:
        write_png("a.png", (257 * 200, 257 * 100, 257 * 50, 0))
        write_png("b.png", (257 * 200 + 1, 0, 257 * 50, 257))
        softlane(1, "diff", "a.png", "b.png", "--report", "diff.html")
        self.open("diff.html")
        self.all("input.zoom")[0].send_keys(Keys.END)
        self.assertEqual([picture.rect["width"] for picture in self.all("img")], [64 * 64] * 5)
        for picture in self.all("img.expected, img.difference"):
            self.values_at(picture, 41, 10)
            said = "(40, 9) expected RGBA 200 100 50 0 actual RGBA 200.004 0 50 1"
            self.assertEqual(self.values_at(picture, 40, 9), said)

    def test_a_suite_lists_failures_first_and_has_a_slider(self) -> None:
        suite = WORK / "suite"
        suite.mkdir()
        for name in ["blending", "depth", "tessellation_quads"]:
            shutil.copy(ROOT / f"tests/pictures/{name}.amber", suite)
        softlane(0, "run", "suite", "--reference", "references", "--update")
        changed = suite / "tessellation_quads.amber"
        changed.write_text(changed.read_text().replace("fractional_odd_spacing", "equal_spacing"))
        (suite / f"z{MARKUP}.amber").write_text("#!amber\n</pre><script>document.title='broken'</script>\n")
        softlane(1, "run", "suite", "--reference", "references", "--report", "run.html")
        self.open("run.html")
        self.assertEqual(self.browser.title, "softlane run")
        self.assertEqual([status.text for status in self.all(".status")], ["failed", "failed", "passed", "passed"])
        self.assertEqual(self.all("summary code")[1].text, f"suite/z{MARKUP}.amber")

        wipe, slider = self.all(".wipe")[0], self.all("input.split")[0]
        seen = []
        for key in [Keys.HOME, Keys.END]:
            slider.send_keys(key)
            seen.append(wipe.screenshot_as_png)
        self.assertNotEqual(*seen)

        self.all(".passed summary")[0].click()
        WebDriverWait(self.browser, 20).until(lambda _: self.all(".passed .controls output")[0].text)
        self.assertRegex(self.values_at(self.all(".passed img")[0], 5, 5), r"^\(5, 5\) actual RGBA( \d+){4}$")

    def test_a_byte_map_puts_each_scalar_over_its_bytes(self) -> None:
        softlane(0, "layout", ROOT / "tests/layouts/scene.comp", "--html", "layout.html")
        self.open("layout.html")
        scene = "section:nth-of-type(2)"
        cell = self.all(f"{scene} b[title^='lights[1].radius: float, bytes 188 to 191']")[0]
        line = next(offset for offset in self.all(f"{scene} .offset") if offset.text == "176")
        ruler = self.all(f"{scene} .ruler")
        self.assertAlmostEqual(cell.rect["y"], line.rect["y"], delta=1)
        self.assertAlmostEqual(cell.rect["x"], ruler[12].rect["x"], delta=1)
        self.assertGreater(cell.rect["x"] + cell.rect["width"], ruler[15].rect["x"])
        self.assertEqual(self.all(f"{scene} b.hole")[0].get_attribute("title"), "padding, bytes 68 to 79")
        ActionChains(self.browser).move_to_element(cell).perform()
        lit = [row.text for row in self.all("tr.lit td:first-child")]
        self.assertEqual(lit, ["lights[0].radius", "lights[1].radius"])

    def test_names_in_a_shader_stay_text_and_overlaps_show(self) -> None:
        name = MARKUP.replace('"', '\\"')
        (WORK / "odd.spvasm").write_text(f"""OpName %block "{name}"
            OpMemberName %block 0 "{name}"
            OpMemberDecorate %block 0 Offset 0
            OpMemberDecorate %block 1 Offset 8
            OpMemberDecorate %block 2 Offset 100000
            %float = OpTypeFloat 32
            %vec3 = OpTypeVector %float 3
            %block = OpTypeStruct %vec3 %float %float
            %pointer = OpTypePointer Uniform %block
            %variable = OpVariable %pointer Uniform""")
        softlane(1, "layout", "odd.spvasm", "--html", "odd.html")
        self.open("odd.html")
        self.assertEqual((self.browser.title, self.all("img")), ("odd.spvasm", []))
        self.assertEqual(self.all("td")[0].text, MARKUP)
        self.assertEqual([cell.text for cell in self.all(".faulty")], ["_m1"])


unittest.main()
