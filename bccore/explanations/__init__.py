"""Why a model gives the risks that it gives."""
