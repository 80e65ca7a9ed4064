"""Puts the bundled frontend and the example jobs into the package, so that an install needs no Node."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        runpy.run_path(str(root / "frontend" / "build.py"))["build"]()
        # An editable install reads both from the checkout.
        if version != "editable":
            build_data["force_include"][str(root / "fixtures")] = "barnraise/fixtures"
