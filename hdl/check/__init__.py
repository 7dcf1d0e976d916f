"""The check, which lays a taught picture over the mask. model/check has its twins."""
