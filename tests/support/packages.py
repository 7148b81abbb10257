def install(folder, name, source, attribute="ACTIONS"):
    """Lay out a synthetic package of Actions as an installer would. Put `folder` on PYTHONPATH."""
    (metadata := folder / f"{name}-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[magent.actions]\n{name} = {name}:{attribute}\n")
    (folder / f"{name}.py").write_text(source)
    return str(folder)
