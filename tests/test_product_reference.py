"""docs/products.md is the complete and current output of scripts/product_reference.py."""

import subprocess
import sys

import pytest
from helpers import ROOT, THALWEG


@pytest.fixture(scope="module")
def generated_page():
    script = ROOT / "scripts" / "product_reference.py"
    return subprocess.check_output([sys.executable, script, THALWEG], encoding="utf-8")


def test_generated_page_has_every_product_and_option(generated_page, catalogue):
    assert all(f"### {product['name']}\n" in generated_page for product in catalogue["products"])
    assert all(f"`--{option['name']}`" in generated_page for option in catalogue["map_options"])


def test_committed_page_matches_the_catalogue(generated_page):
    committed_page = (ROOT / "docs" / "products.md").read_text(encoding="utf-8")
    assert committed_page.splitlines() == generated_page.splitlines(), (
        "run: python3 scripts/product_reference.py build/bin/thalweg > docs/products.md"
    )
