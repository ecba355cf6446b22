"""From the meshes that are mounted to what is drawn: hiding, paint, levels of detail and merging.

Nothing here knows a component.
"""
