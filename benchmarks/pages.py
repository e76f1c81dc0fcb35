"""How long each page of a report takes to show in Chromium, beside another page.

python benchmarks/pages.py reports OTHER/index.html
"""

import argparse
import shutil
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_show(browser: Browser, path: Path) -> float:
    """From the request until the whole page has loaded and a frame of it is drawn."""
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(path.resolve().as_uri(), timeout=0)
    page.evaluate(PAINTED)
    seconds = time.perf_counter() - start
    page.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("other", type=Path)
    given = parser.parse_args()
    paths = [given.other, given.report / "index.html", *sorted(given.report.glob("documents/*.html"))]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        seconds_to_show(browser, paths[1])  # the first page pays for the fonts
        times = [seconds_to_show(browser, path) for path in paths]
    for path, seconds in zip(paths, times, strict=True):
        print(f"{path.stat().st_size / 1000:6.0f} kB {seconds:6.2f} s {seconds / times[0]:5.0%}  {path}")


if __name__ == "__main__":
    main()
