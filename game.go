package main

import (
	"math/rand/v2"
	"slices"
)

const (
	size        = 4 // cells along each side of the grid
	winningTile = 2048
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
func (g Grid) MoveLeft() (Grid, int) {
	total := 0
	for r := range size {
		row, points := merge(g[r])
		g[r] = row
		total += points
	}
	return g, total
}

// MoveDown merges each column from its bottom end.
func (g Grid) MoveDown() (Grid, int) {
	total := 0
	for c := range size {
		column, points := merge([size]int{g[3][c], g[2][c], g[1][c], g[0][c]})
		g[3][c], g[2][c], g[1][c], g[0][c] = column[0], column[1], column[2], column[3]
		total += points
	}
	return g, total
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
func (g Grid) cells() []int {
	cells := make([]int, 0, size*size)
	for _, row := range g {
		cells = append(cells, row[:]...)
	}
	return cells
}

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
	Grid  Grid
	Seed  uint64
	Moves int
	Score int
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
func (g Game) random() *rand.Rand {
	return rand.New(rand.NewPCG(g.Seed, uint64(g.Moves)))
}

// Turn returns the game after a move and its new tile. It returns g itself if
// the move changes nothing, or if the game is won.
func (g Game) Turn(move Move) Game {
	grid, points := move(g.Grid)
	if grid == g.Grid || g.Won() {
		return g
	}
	g.Moves++
	g.Score += points
	g.Grid = grid.deal(g.random())
	return g
}

// Won reports whether the game stands at victory.
func (g Game) Won() bool {
	return slices.Max(g.Grid.cells()) >= winningTile
}

// Lost reports whether no move changes the grid. Victory comes first.
func (g Game) Lost() bool {
	for _, move := range []Move{Grid.MoveLeft, Grid.MoveDown, Grid.MoveRight, Grid.MoveUp} {
		if grid, _ := move(g.Grid); grid != g.Grid {
			return false
		}
	}
	return !g.Won()
}

// A History is the game in play and what is kept of the games before it.
type History struct {
	Game Game
	Best int // the highest score so far
}

// Play takes a turn.
func (h *History) Play(move Move) {
	h.Game = h.Game.Turn(move)
	h.Best = max(h.Best, h.Game.Score)
}

// Restart begins the next seed's game.
func (h *History) Restart() {
	h.Game = NewGame(h.Game.Seed + 1)
}
