"""What a game's payoffs alone say: where rational players could rest."""
