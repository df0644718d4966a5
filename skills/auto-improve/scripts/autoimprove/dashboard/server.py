"""Serve the dashboard on loopback."""

import errno
import socket
import threading
from pathlib import Path

from autoimprove import extras
from autoimprove.errors import Failure

HOST, PORT = "127.0.0.1", 3334


def serve_in_background(root: Path, port: int = PORT) -> str:
    """The URL, which answers from now until this process ends."""
    extras.need("ui")
    import uvicorn

    from autoimprove.dashboard.app import application

    listener = _listen(port)
    config = uvicorn.Config(application(root.resolve()), log_level="warning", lifespan="off", ws="none")
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return f"http://{HOST}:{listener.getsockname()[1]}"


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port == PORT:  # most likely by another project's dashboard
            return _listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise Failure(f"cannot listen on port {port}: {cause}", "name another with --port") from None
