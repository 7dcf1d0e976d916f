"""The check, which lays a taught picture over the mask. hdl/check has its twins."""
