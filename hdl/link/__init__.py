"""The gateware end of the link: UART, packets and commands."""
