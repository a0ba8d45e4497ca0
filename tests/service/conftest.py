import pytest
from support.reports import no_report  # noqa: F401
from support.services import free_port, mosquitto

from vowelstream.streams.mqtt.address import Address
from vowelstream.streams.mqtt.broker import embedded_broker
from vowelstream.streams.opening import open_source


@pytest.fixture(scope="session")
def inuktitut():
    return open_source("inuktitut")


@pytest.fixture
def embedded():
    with embedded_broker() as address:
        yield address


@pytest.fixture(params=["embedded", "mosquitto"])
def broker(request, tmp_path):
    """The address of each kind of broker in turn."""
    if request.param == "embedded":
        yield request.getfixturevalue("embedded")
    else:
        port = free_port()
        with mosquitto(tmp_path, port):
            yield Address("127.0.0.1", port)
