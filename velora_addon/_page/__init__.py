"""Export > Velora Web Page: one HTML file that plays the scene as play mode does.

`player.js` is built from runtimes/js/player by tools/build_runtimes.py.
"""
