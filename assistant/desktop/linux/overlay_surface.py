"""Shows an image above all windows on Wayland, where an ordinary window would take the keyboard focus."""

from contextlib import suppress
from typing import Protocol

from assistant.desktop.linux.wayland_connection import WaylandConnection, decode_integer, share_memory
from assistant.errors import HarkenError

_LAYER_SHELL = "zwlr_layer_shell_v1"
_OVERLAY_LAYER, _ANCHOR_BOTTOM, _FORMAT_ARGB8888, _BYTES_PER_PIXEL = 3, 2, 0, 4
# Opcodes of requests, then of events.
_CREATE_SURFACE, _CREATE_REGION, _CREATE_POOL, _CREATE_BUFFER, _DESTROY_POOL, _DESTROY_BUFFER = 0, 1, 0, 0, 1, 0
_ATTACH, _DAMAGE, _SET_INPUT_REGION, _COMMIT, _SET_BUFFER_SCALE = 1, 2, 5, 6, 8
_GET_LAYER_SURFACE, _SET_SIZE, _SET_ANCHOR, _SET_MARGIN, _ACK_CONFIGURE = 0, 0, 1, 3, 6
_CONFIGURE = 0


class OverlaySurface(Protocol):
    """A surface at the bottom center of the screen, which receives no input. A failure raises HarkenError."""

    scale: int  # Pixels per logical unit.

    def show_image(self, pixels: bytes) -> None:
        """Show `pixels`, which are premultiplied ARGB32 at the surface's size times `scale`."""

    def close(self) -> None: ...


def open_overlay_surface(width: int, height: int, bottom_margin: int, scale: int) -> OverlaySurface:
    """Use the layer shell or, on GNOME, which lacks it, an unmanaged XWayland window."""
    connection = WaylandConnection()
    if _LAYER_SHELL in connection.global_names:
        return _LayerSurface(connection, width, height, bottom_margin, scale)
    connection.close()
    return _XWaylandSurface(width, height, bottom_margin)


class _LayerSurface:
    def __init__(self, connection: WaylandConnection, width: int, height: int, bottom_margin: int, scale: int) -> None:
        self.scale = scale
        self._connection, self._width, self._height = connection, width, height
        self._buffer_id: int | None = None
        send_request = connection.send_request
        compositor_id, shell_id = connection.bind_global("wl_compositor", 3), connection.bind_global(_LAYER_SHELL)
        self._shared_memory_id = connection.bind_global("wl_shm")
        self._surface_id, empty_region_id = connection.create_object(), connection.create_object()
        self._layer_id = connection.create_object(self._on_layer_event)
        send_request(compositor_id, _CREATE_SURFACE, self._surface_id)
        send_request(compositor_id, _CREATE_REGION, empty_region_id)
        send_request(shell_id, _GET_LAYER_SURFACE, self._layer_id, self._surface_id, 0, _OVERLAY_LAYER, "harken")
        send_request(self._layer_id, _SET_SIZE, width, height)
        send_request(self._layer_id, _SET_ANCHOR, _ANCHOR_BOTTOM)
        send_request(self._layer_id, _SET_MARGIN, 0, 0, bottom_margin, 0)
        send_request(self._surface_id, _SET_INPUT_REGION, empty_region_id)
        send_request(self._surface_id, _SET_BUFFER_SCALE, scale)
        send_request(self._surface_id, _COMMIT)
        self._is_configured = False
        while not self._is_configured:
            connection.dispatch_events()

    def show_image(self, pixels: bytes) -> None:
        connection, send_request = self._connection, self._connection.send_request
        pool_id, buffer_id = connection.create_object(), connection.create_object()
        with share_memory(pixels) as descriptor:
            send_request(self._shared_memory_id, _CREATE_POOL, pool_id, len(pixels), descriptors=[descriptor])
        width, height = self._width * self.scale, self._height * self.scale
        send_request(pool_id, _CREATE_BUFFER, buffer_id, 0, width, height, width * _BYTES_PER_PIXEL, _FORMAT_ARGB8888)
        send_request(pool_id, _DESTROY_POOL)
        send_request(self._surface_id, _ATTACH, buffer_id, 0, 0)
        send_request(self._surface_id, _DAMAGE, 0, 0, self._width, self._height)
        send_request(self._surface_id, _COMMIT)
        if self._buffer_id:
            send_request(self._buffer_id, _DESTROY_BUFFER)
        self._buffer_id = buffer_id
        connection.run_round_trip()

    def close(self) -> None:
        self._connection.close()

    def _on_layer_event(self, opcode: int, body: bytes) -> None:
        if opcode != _CONFIGURE:
            raise HarkenError("The desktop closed the overlay.")
        self._connection.send_request(self._layer_id, _ACK_CONFIGURE, decode_integer(body))
        self._is_configured = True


class _XWaylandSurface:
    scale = 1

    def __init__(self, width: int, height: int, bottom_margin: int) -> None:
        from Xlib import X
        from Xlib.ext import shape

        from assistant.desktop.linux.x11 import open_display

        self._display, self._size = open_display(), (width, height)
        screen = self._display.screen()
        visual_id = next(depth.visuals[0].visual_id for depth in screen.allowed_depths if depth.depth == 32)
        monitor = max(screen.root.xrandr_get_monitors().monitors, key=lambda monitor: monitor.primary)
        x = monitor.x + (monitor.width_in_pixels - width) // 2
        y = monitor.y + monitor.height_in_pixels - height - bottom_margin
        colormap = screen.root.create_colormap(visual_id, X.AllocNone)
        attributes = {"colormap": colormap, "background_pixel": 0, "border_pixel": 0, "override_redirect": True}
        self._window = screen.root.create_window(x, y, width, height, 0, 32, X.InputOutput, visual_id, **attributes)
        self._window.shape_rectangles(shape.SO.Set, shape.SK.Input, X.Unsorted, 0, 0, [])
        self._window.map()
        self._graphics_context = self._window.create_gc()

    def show_image(self, pixels: bytes) -> None:
        from Xlib import X, error

        width, height = self._size
        stride = width * _BYTES_PER_PIXEL
        try:
            for y in range(height):  # A request is limited to 256 kB.
                row = pixels[y * stride : (y + 1) * stride]
                self._window.put_image(self._graphics_context, 0, y, width, 1, X.ZPixmap, 32, 0, row)
            self._display.sync()
        except error.ConnectionClosedError as cause:
            raise HarkenError("The desktop closed the overlay.") from cause

    def close(self) -> None:
        from Xlib import error

        with suppress(error.ConnectionClosedError):
            self._display.close()
