"""Any mesh file, as the binary STL that MuJoCo reads."""

from functools import lru_cache
from pathlib import Path

MAX_BYTES = 256 * 2**20
MAX_FACES = 5000  # of a mesh that is kept as it is. MuJoCo collides convex hulls anyway.


def as_stl(path: Path) -> bytes:
    """In m. Makers often ship an STL beside another format, and it serves if that one cannot be read."""
    twins = [twin for twin in map(path.with_suffix, (".stl", ".STL")) if twin != path and twin.is_file()]
    try:
        return _converted(path, path.stat().st_mtime_ns)
    except ValueError:
        if not twins:
            raise
        return _converted(twins[0], twins[0].stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _converted(path: Path, modified: int) -> bytes:
    import trimesh  # which is slow, and most models need none

    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"the mesh {path} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        scene = trimesh.load_scene(path, skip_materials=True)
        mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh()
        hull = mesh.convex_hull if len(mesh.faces) else None
    except Exception as error:  # each format's reader has errors of its own
        raise ValueError(f"the mesh {path} cannot be read ({error})") from error
    if hull is None or not hull.volume > 1e-9 * hull.scale**3:
        raise ValueError(f"the mesh {path} holds no solid shape")
    return bytes(trimesh.exchange.stl.export_stl(mesh if len(mesh.faces) <= MAX_FACES else hull))
