import pytest


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def stream(request):
    return request.param
