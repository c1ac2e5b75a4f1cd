"""Water with waves or with an outline, which the engine's flat `Water` lacks."""
