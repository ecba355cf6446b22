from attachment_runtime.core.signals import Signal


def test_listeners_come_and_go_during_an_emit_and_each_connection_is_its_own():
    signal, heard = Signal(), []
    once = signal.connect(lambda value: (once(), signal.connect(heard.append)))
    first = signal.connect(heard.append)
    signal.emit(1), signal.emit(2)
    first(), first()
    signal.emit(3)
    signal.disconnect(heard.append)
    signal.emit(4)
    assert heard == [1, 2, 2, 3] and not signal
