"""The transport that ships: the sans-I/O core of websockets, on non-blocking sockets polled once a frame."""
