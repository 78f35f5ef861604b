"""The server's side of HTTP and of the page's websocket."""
