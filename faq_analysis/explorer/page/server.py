"""Bokeh's server, on a thread of its own and for this computer only."""

import asyncio
import secrets
import socket
import threading
from concurrent.futures import Future
from typing import Any

from bokeh.server.auth_provider import NullAuth
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.web import HTTPError

from faq_analysis.explorer.page.app import Page
from faq_env import Game

LOOPBACK = "127.0.0.1"
FRAME_STYLE = "width: 100%; height: 760px; border: 0; background: white"


class OwnOriginOnly(NullAuth):
    """Bokeh checks the origin of its WebSocket only, and would open a session for any site that asks."""

    def __init__(self, in_frame: bool) -> None:
        self._in_frame = in_frame
        super().__init__()

    @property
    def get_user(self) -> Any:
        return self._check

    @property
    def login_url(self) -> str:
        return "/"  # Bokeh wants one beside get_user. Nobody is ever sent there.

    def _check(self, handler: Any) -> str:
        headers, hosts = handler.request.headers, handler.application.websocket_origins
        host = headers.get("Host", "")
        is_ours = (host if ":" in host else f"{host}:80") in hosts
        is_ours &= headers.get("Origin", f"http://{host}") == f"http://{host}"
        # A browser sends no origin with a script or a frame. A link from another site is harmless.
        is_foreign = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        allowed_uses = ("document", "iframe") if self._in_frame else ("document",)
        if not is_ours or (is_foreign and headers.get("Sec-Fetch-Dest") not in allowed_uses):
            raise HTTPError(403)
        return "local"


class Explorer:
    """A running explorer, at `url`."""

    def __init__(self, game: Game, game_file: str | None, port: int, in_frame: bool) -> None:
        self._game, self._game_file = game, game_file
        self._pages: set[Page] = set()
        # Bokeh lets environment variables admit other origins, and load its scripts from the internet.
        settings.allowed_ws_origin.set_value([])
        if settings.resources(default="server") != "server":
            settings.resources.set_value("inline")
        started: Future[str] = Future()
        serve = self._serve(port, in_frame, started)
        self._thread = threading.Thread(target=asyncio.run, args=(serve,), daemon=True)
        self._thread.start()
        self.url = started.result()

    def wait(self) -> None:
        """Block until it is stopped."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # On Windows, Ctrl-C does not end an endless wait.

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self.wait()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<iframe src="{self.url}" style="{FRAME_STYLE}"></iframe>'

    async def _serve(self, port: int, in_frame: bool, started: Future[str]) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        prefix = f"/{secrets.token_hex(16)}" if in_frame else ""
        try:
            # Bound first, since the origins to admit depend on the port that is free.
            bound = socket.create_server((LOOPBACK, port))
            bound.setblocking(False)
            port = bound.getsockname()[1]
            application = BokehTornado(
                self._open_page,
                prefix=prefix,
                extra_websocket_origins=[f"{host}:{port}" for host in (LOOPBACK, "localhost")],
                auth_provider=OwnOriginOnly(in_frame),
            )
            listener = HTTPServer(application)
            listener.add_socket(bound)
            server = BaseServer(IOLoop.current(), application, listener)
            server.start()
        except Exception as error:
            is_taken = isinstance(error, OSError)
            started.set_exception(OSError(f"cannot listen on port {port}: {error}") if is_taken else error)
            return
        started.set_result(f"http://{LOOPBACK}:{port}{prefix}/")
        await self._stopping.wait()
        for page in self._pages:
            page.close()
        server.stop()

    def _open_page(self, document: Any) -> None:
        page = Page(document, self._game, self._game_file)
        self._pages.add(page)

        def close(context: Any) -> None:
            self._pages.discard(page)
            page.close()

        document.on_session_destroyed(close)
