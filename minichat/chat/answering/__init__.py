"""An answer on its way: fitting the request, streaming, retries and tool rounds."""
