"""What a walking character costs on large levels. Run it as `python -m benchmarks.character`."""

import time

import numpy as np

import velora_core as velora

SECONDS = 30


def level(cell_size: float) -> velora.MeshCollider[None]:
    """Hills with terraces, in 1,002,528 triangles."""
    z, x = np.mgrid[:709, :709] * cell_size
    hills = np.sin(x / 3) * np.cos(z / 4) + 0.2 * np.floor(2 * np.sin(x / 5 + z / 7))
    return velora.MeshCollider(*velora.HeightfieldCollider[None](hills, cell_size).to_geometry())


def step_times(ground: velora.Collider[None]) -> list[float]:
    """Of whole steps, Python included, while it runs in circles and jumps every 3 s."""
    world = velora.World()
    world.add(ground)
    player = world.add(velora.CharacterController(position=(0, 3, 0)))
    times = []
    for step in range(120 * SECONDS):
        player.set_intent_from_yaw(1, 0, step / 120, sprint=step > 60 * SECONDS)
        if step % 360 == 0:
            player.jump()
        start = time.perf_counter()
        world.step_once()
        times.append(time.perf_counter() - start)
    assert player.position.y > -2
    return times


if __name__ == "__main__":
    for size in (1.0, 0.25, 0.1, 0.05):
        taken = np.array(step_times(level(size))) * 1e3
        print(
            f"{size * 708:4.0f} m wide, {size:4} m cells: {taken.mean():.3f} ms a step, "
            f"99% within {np.percentile(taken, 99):.3f} ms",
            flush=True,
        )
