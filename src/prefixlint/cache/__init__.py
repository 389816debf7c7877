"""How each model family matches and bills. Nothing here knows any syntax."""
