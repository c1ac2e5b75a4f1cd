"""Assembles the page's HTML from the player's script, the world and the models."""

import base64
import hashlib
import html
import json
import re
from pathlib import Path
from typing import Any

from .._model.problems import RefusedError

PLAYER = Path(__file__).with_name("player.js")

# The content security policy lets only the player run, and gives it no network.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'sha256-{digest}' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; \
img-src blob: data:; connect-src blob: data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="velora-game">{game}</script>
<script type="application/json" id="velora-world">{world}</script>
<script type="text/plain" id="velora-models">{models}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def read_player() -> str:
    try:
        return PLAYER.read_text(encoding="utf-8")
    except OSError as error:
        raise RefusedError(
            "The web page's player is not built. In a checkout, run "
            "`uv run --group release tools/build_runtimes.py`. Otherwise install Velora again."
        ) from error


def page_of(title: str, player: str, game: Any, world: Any, models: bytes) -> bytes:
    # These two sequences would change where the HTML parser ends the script.
    script = re.sub(r"<(?=/script|!--)", r"\\x3c", player, flags=re.IGNORECASE)
    return _PAGE.format(
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=html.escape(title),
        game=_inert_json(game),
        world=_inert_json(world),
        models=base64.b64encode(models).decode(),
        script=script,
    ).encode(errors="replace")


def _inert_json(value: Any) -> str:
    """JSON with no "<", so that no name or property can close its element."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
