"""One colour for each meaning, in every plot and page."""

# The EPA's Air Quality Index categories and their colours, by level.
LEVEL_NAMES = (
    "Good",
    "Moderate",
    "Unhealthy for sensitive groups",
    "Unhealthy",
    "Very unhealthy",
    "Hazardous",
)
LEVEL_COLOURS = ("#00e400", "#ffff00", "#ff7e00", "#ff0000", "#8f3f97", "#7e0023")

INK, MUTED, RULE = "#1c2733", "#5b6876", "#dfe4ea"
MEASURED, INFERRED, INTERVAL = "#1c2733", "#1f6feb", "#b9d3fb"
DRIFT, REPAIR = "#b45309", "#be185d"
MODELS = ("#a6cee3", "#f6cf8d", "#b7dfb0", "#d4c2e8", "#f5b5b0", "#9fdcd3", "#e0d6a4", "#f3c4e0", "#c3cad6")


def model_colour(model: int) -> str:
    return MODELS[model % len(MODELS)]
