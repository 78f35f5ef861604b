"""Views in a Panel app of the user's own."""

import re
import subprocess
import sys
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.browser.driving import charted, saved
from tests.scenes import Simulator, linear_network
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.storage import save_tiling

DASHBOARD = """
import sys
import panel as pn
from zonoscope.app.notebook import Debugger

def dashboard():
    debugger = Debugger(sys.argv[1])
    return pn.Column(
        debugger.view("controls", sizing_mode="stretch_width"),
        pn.Row(debugger.view("graph", width=640), debugger.view("decision"), debugger.view("waterfall")),
        pn.Row(debugger.view("heatmap"), debugger.view("tile")),
    )

pn.serve(dashboard, address="127.0.0.1", show=False)
"""


def test_views_stand_alone_and_follow_one_another(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("ZONOSCOPE_HOME", str(tmp_path))
    *_, tiling = run_tiles(Simulator(), linear_network([[1, 0]]), Plan((0.25, 0.25)))
    save_tiling(tiling, result := tmp_path / "result.nc")
    command = [sys.executable, "-u", "-c", DASHBOARD, result]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            page = visit(SimpleNamespace(url=re.search(r"http\S+", server.stdout.readline())[0]))
            expect(page.locator(".abstraction.critical .name")).to_have_text("a₂")
            page.get_by_role("button", name="Split it").click()
            expect(page.locator(".pill")).to_have_text("✓ Verified")
            expect(page.locator("#waterfall .value").nth(-2)).to_have_text("2.00")
            page.locator("#waterfall").hover()
            picture = saved(page, page.locator("#waterfall").get_by_label("Save as SVG"), tmp_path)
            assert "lower bound" in picture.read_text(encoding="utf-8")

            page.locator("#map0-figure").click()
            expect(page.locator("#tile")).to_contain_text("Selected tile")
            assert charted(page, "map0")["dw"] == [tiling.high[:, 0].max() - tiling.low[:, 0].min()]
            page.close()
        finally:
            server.kill()
