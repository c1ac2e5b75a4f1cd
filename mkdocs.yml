site_name: Velora
site_description: Rigid-body physics for Blender and for games
site_dir: build/site
use_directory_urls: false # so that the site also opens from disk
strict: true
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another host
hooks:
  - tools/manual/linked_files.py
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /files/
nav:
  - index.md
  - For artists:
      - artists/installing.md
      - artists/first-bake.md
      - artists/fracture.md
      - artists/pour.md
      - artists/connect.md
      - artists/cable.md
      - artists/throw.md
      - artists/settle.md
      - artists/float-and-drive.md
      - artists/shots.md
      - artists/render-farm.md
  - How it behaves:
      - details/bodies.md
      - details/baking.md
      - details/problems.md
      - details/directing.md
      - details/destruction.md
      - details/instances.md
      - details/joints.md
      - details/water-and-vehicles.md
      - details/converting.md
  - For game developers:
      - games/walking.md
      - games/web-page.md
      - games/godot.md
      - games/exporting.md
      - games/runtimes.md
      - games/library.md
      - games/world-json.md
  - Reference:
      - reference/settings.md
      - reference/command-line.md
      - reference/scripting.md
      - limits.md
      - performance.md
  - Python API:
      - api/world.md
      - api/joints.md
      - api/behaviors.md
      - api/geometry.md
      - api/saving.md
      - api/extending.md
      - api/blender.md
  - For contributors:
      - contributing.md
      - architecture.md
