"""The script that `build_apps` freezes into the worker's own program."""

from attachment_runtime.scene.assets.worker import serve

if __name__ == "__main__":
    serve()
