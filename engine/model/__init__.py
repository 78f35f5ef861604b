"""What is verified: networks, properties and problems."""
