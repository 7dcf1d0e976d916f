"""The gateware end of the link: UART, framing and commands."""
