"""Checks on a Chromium page."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

PHONE, DESKTOP = {"width": 320, "height": 700}, {"width": 1200, "height": 800}
# What Moodle leaves for its frame.
LAPTOP_FRAME, PHONE_FRAME = {"width": 1000, "height": 520}, {"width": 375, "height": 475}


def assert_accessible(page, name):
    """No axe finding and no sideways scrolling, at phone and desktop width. SCREENSHOTS names a folder for pictures."""
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size['width']}.png"), full_page=True)
        results = Axe().run(page, options={"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}})
        assert not results.violations_count, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], f"{name} scrolls sideways"


def broken_words(page):
    """The words of the page's main part that run over two lines, other than at a soft hyphen."""
    return page.locator("main").evaluate(
        """main => {
            const broken = [], texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), range = new Range();
            for (let text; (text = texts.nextNode()); ) {
                for (const word of text.data.matchAll(/(?<![\\p{L}\\u00AD])\\p{L}{2,}/gu)) {
                    range.setStart(text, word.index);
                    range.setEnd(text, word.index + word[0].length);
                    if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
                }
            }
            return broken;
        }"""
    )
