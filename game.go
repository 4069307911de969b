package main

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	size        = 4 // cells along each side of the grid
	winningTile = 2048
	maxTile     = 131072
	maxSum      = 262140 // one each of 4 to maxTile: no game gets further
	maxCount    = 1e9    // scores and moves stop here, so that every game can be saved
	maxUndo     = 10000
)

// A Grid holds the tiles by row and column, from the top left. An empty cell is 0.
type Grid [size][size]int

// A Move slides every tile to one edge. It returns the new grid and the points
// that its merges score.
type Move func(Grid) (Grid, int)

// merge slides a line's tiles to its start, joining equal neighbours from there.
// It returns the new line and the sum of the tiles so made.
func merge(line [size]int) (merged [size]int, points int) {
	n, canJoin := 0, false
	for _, tile := range line {
		switch {
		case tile == 0:
		case canJoin && merged[n-1] == tile:
			merged[n-1] += tile
			points += merged[n-1]
			canJoin = false // a tile merges only once in a move
		default:
			merged[n] = tile
			n++
			canJoin = true
		}
	}
	return merged, points
}

// MoveLeft merges each row from its left end.
func (g Grid) MoveLeft() (moved Grid, total int) {
	for r := range size {
		row, points := merge(g[r])
		moved[r], total = row, total+points
	}
	return moved, total
}

// MoveDown merges each column from its bottom end.
func (g Grid) MoveDown() (moved Grid, total int) {
	for c := range size {
		column, points := merge([size]int{g[3][c], g[2][c], g[1][c], g[0][c]})
		moved[3][c], moved[2][c], moved[1][c], moved[0][c] = column[0], column[1], column[2], column[3]
		total += points
	}
	return moved, total
}

// MoveRight is MoveLeft in a mirror.
func (g Grid) MoveRight() (Grid, int) {
	g, points := g.flipLeftRight().MoveLeft()
	return g.flipLeftRight(), points
}

// MoveUp is MoveDown upside down.
func (g Grid) MoveUp() (Grid, int) {
	g, points := g.flipUpDown().MoveDown()
	return g.flipUpDown(), points
}

func (g Grid) flipLeftRight() Grid {
	for r := range size {
		slices.Reverse(g[r][:])
	}
	return g
}

func (g Grid) flipUpDown() Grid {
	slices.Reverse(g[:])
	return g
}

// cells lists the grid's contents in reading order.
func (g Grid) cells() []int { return slices.Concat(g[0][:], g[1][:], g[2][:], g[3][:]) }

// deal adds a 2, or one time in ten a 4, on an empty cell, of which there must
// be one. Every seed's games depend on the order of the two draws.
func (g Grid) deal(random *rand.Rand) Grid {
	empty := make([]int, 0, size*size)
	for i, tile := range g.cells() {
		if tile == 0 {
			empty = append(empty, i)
		}
	}
	i, tile := empty[random.IntN(len(empty))], 2
	if random.IntN(10) == 0 {
		tile = 4
	}
	g[i/size][i%size] = tile
	return g
}

// A Game is one position. It is a plain value: a copy is a snapshot, and ==
// tells whether anything happened.
type Game struct {
	Grid        Grid
	Seed        uint64
	Moves       int
	Score       int
	KeepPlaying bool // the player chose to play on past victory
}

// NewGame returns the two-tile opening that seed deals.
func NewGame(seed uint64) Game {
	g := Game{Seed: seed}
	random := g.random()
	g.Grid = g.Grid.deal(random).deal(random)
	return g
}

// random returns the source of the tiles due now. It depends on the seed and
// the move count alone, so the same move from the same game deals the same tile.
func (g Game) random() *rand.Rand { return rand.New(rand.NewPCG(g.Seed, uint64(g.Moves))) }

// Turn returns the game after a move and its new tile. It returns g itself if
// the move changes nothing, or if the game is won.
func (g Game) Turn(move Move) Game {
	grid, points := move(g.Grid)
	if grid == g.Grid || g.Won() {
		return g
	}
	g.Moves = min(g.Moves+1, maxCount)
	g.Score = min(g.Score+points, maxCount)
	g.Grid = grid.deal(g.random())
	return g
}

// Won reports whether the game stands at victory.
func (g Game) Won() bool { return !g.KeepPlaying && slices.Max(g.Grid.cells()) >= winningTile }

// Lost reports whether no move changes the grid. Victory comes first. A full
// grid can only merge, and what merges one way merges the opposite way too.
func (g Game) Lost() bool {
	_, across := g.Grid.MoveLeft()
	_, down := g.Grid.MoveDown()
	return across+down == 0 && !slices.Contains(g.Grid.cells(), 0) && !g.Won()
}

// UnderWay reports whether the game is past its opening and not at a banner.
func (g Game) UnderWay() bool { return g.Moves > 0 && !g.Won() && !g.Lost() }

// A History is the game in play and what is kept of the games before it.
type History struct {
	Game Game
	Best int    // the highest score so far, which nothing lowers
	past []Game // what undo goes back to, oldest first
}

// Play takes a turn.
func (h *History) Play(move Move) { h.step(h.Game.Turn(move)) }

// Restart begins the next seed's game.
func (h *History) Restart() { h.step(NewGame(h.Game.Seed + 1)) }

// step goes on to the next game, if it differs, and forgets what is beyond undo's reach.
func (h *History) step(next Game) {
	if next != h.Game {
		h.past = append(h.past[max(0, len(h.past)+1-maxUndo):], h.Game)
		h.Game, h.Best = next, max(h.Best, next.Score)
	}
}

// CanUndo reports whether there is a step to take back.
func (h History) CanUndo() bool { return len(h.past) > 0 }

// Undo takes back the last turn or restart, if there is one.
func (h *History) Undo() {
	if last := len(h.past) - 1; h.CanUndo() {
		h.Game, h.past = h.past[last], h.past[:last]
	}
}

// PlayOn goes past victory. It is not a step, so undo brings the banner back
// only by way of the winning move.
func (h *History) PlayOn() { h.Game.KeepPlaying = h.Game.KeepPlaying || h.Game.Won() }

// Resume returns the history that goes on from a saved game and best score, or
// says in a player's words why they are not valid.
func Resume(g Game, best int) (History, error) {
	sum := 0
	for _, tile := range g.Grid.cells() {
		if tile != 0 && (tile < 2 || tile > maxTile || bits.OnesCount(uint(tile)) != 1) {
			return History{}, fmt.Errorf("%d is not a tile: tiles are 2, 4, 8 and so on to %d", tile, maxTile)
		}
		sum += tile
	}
	switch {
	case sum == 0:
		return History{}, errors.New("the grid is missing or has no tiles")
	case sum > maxSum:
		return History{}, fmt.Errorf("the tiles add up to %d, and no game gets past %d", sum, maxSum)
	case min(g.Score, best, g.Moves) < 0 || max(g.Score, best, g.Moves) > maxCount:
		return History{}, fmt.Errorf("score %d, best %d, moves %d: each must be from 0 to a billion", g.Score, best, g.Moves)
	}
	return History{Game: g, Best: max(best, g.Score)}, nil
}
