// This file is the game as plain values: the grid, moves, a turn, undo, and a game as save text and back.

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Grid holds the tiles by row and column, from the top left. An empty cell is 0.
type Grid [4][4]int

const (
	size        = len(Grid{}) // cells along each side
	winningTile = 2048
	maxTile     = 131072
	maxSum      = 262140 // one each of 4 to maxTile: no game gets further
	maxCount    = 1e9    // scores and moves stop here, so that every game can be saved
	maxUndo     = 10000

	saveVersion   = 1
	byteOrderMark = "\ufeff"
)

// A Move slides every tile to one edge. It returns the new grid and the points
// that its merges score.
type Move func(Grid) (Grid, int)

// allMoves holds the move in each direction.
var allMoves = []Move{Grid.MoveLeft, Grid.MoveDown, Grid.MoveRight, Grid.MoveUp}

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
		moved[r] = row
		total += points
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

// canMove reports whether any move changes the grid.
func (g Grid) canMove() bool {
	for _, move := range allMoves {
		if moved, _ := move(g); moved != g {
			return true
		}
	}
	return false
}

// cells lists the grid's contents in reading order.
func (g Grid) cells() []int { return slices.Concat(g[0][:], g[1][:], g[2][:], g[3][:]) }

// Marks pick out cells of a Grid, by row and column.
type Marks [size][size]bool

// A Game is one position. It is a plain value: a copy is a snapshot, and ==
// tells whether anything happened.
type Game struct {
	Grid        Grid
	Seed        uint64
	Moves       int
	Score       int
	KeepPlaying bool  // the player chose to play on past victory
	Dealt       Marks // the last move's new tile; none in a new or resumed game
}

// NewGame returns the two-tile opening that seed deals.
func NewGame(seed uint64) Game {
	g := Game{Seed: seed}
	random := g.random()
	g = g.deal(random)
	g = g.deal(random)
	g.Dealt = Marks{} // no move dealt these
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
	g.Grid = grid
	return g.deal(g.random())
}

// deal adds a 2, or one time in ten a 4, on an empty cell, of which there must be one,
// and marks that cell alone. Every seed's games depend on the order of the two draws.
func (g Game) deal(random *rand.Rand) Game {
	var empty []int
	for i, tile := range g.Grid.cells() {
		if tile == 0 {
			empty = append(empty, i)
		}
	}
	cell := empty[random.IntN(len(empty))]
	tile := 2
	if random.IntN(10) == 0 {
		tile = 4
	}
	r, c := cell/size, cell%size
	g.Grid[r][c] = tile
	g.Dealt = Marks{}
	g.Dealt[r][c] = true
	return g
}

// Won reports whether the game stands at victory.
func (g Game) Won() bool { return !g.KeepPlaying && slices.Max(g.Grid.cells()) >= winningTile }

// Lost reports whether the game stands at failure. Victory comes first.
func (g Game) Lost() bool { return !g.Grid.canMove() && !g.Won() }

// Over reports whether the game stands at victory or failure.
func (g Game) Over() bool { return g.Won() || g.Lost() }

// UnderWay reports whether the game is past its opening and not yet over.
func (g Game) UnderWay() bool { return g.Moves > 0 && !g.Over() }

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
	if next == h.Game {
		return
	}
	h.past = append(h.past, h.Game)
	if len(h.past) > maxUndo {
		h.past = h.past[1:]
	}
	h.Game = next
	h.Best = max(h.Best, next.Score)
}

// CanUndo reports whether there is a step to take back.
func (h History) CanUndo() bool { return len(h.past) > 0 }

// Undo takes back the last turn or restart, if there is one.
func (h *History) Undo() {
	if h.CanUndo() {
		last := len(h.past) - 1
		h.Game = h.past[last]
		h.past = h.past[:last]
	}
}

// PlayOn goes past victory. It is not a step, so undo brings the banner back
// only by way of the winning move.
func (h *History) PlayOn() {
	if h.Game.Won() {
		h.Game.KeepPlaying = true
	}
}

// A record is the JSON of a saved game. Every release must go on reading what those before it wrote.
type record struct {
	Version     int    `json:"version"`
	Seed        uint64 `json:"seed"`
	Moves       int    `json:"moves"`
	Score       int    `json:"score"`
	Best        int    `json:"best"`
	KeepPlaying bool   `json:"keep_playing"`
	Grid        Grid   `json:"grid"`
}

// Encode returns the save text of the game in play and the best score, with a line to each row of the grid.
func (h History) Encode() string {
	text, _ := json.Marshal(record{ // numbers always encode
		Version: saveVersion, Seed: h.Game.Seed, Moves: h.Game.Moves, Score: h.Game.Score,
		Best: h.Best, KeepPlaying: h.Game.KeepPlaying, Grid: h.Game.Grid,
	})
	return strings.ReplaceAll(string(text), "[", "\n[") + "\n"
}

// Decode returns the game and best score in save text, or says in a player's
// words what is wrong. Blank text gives the zero History.
func Decode(text []byte) (History, error) {
	if !utf8.Valid(text) || slices.Contains(text, 0) { // UTF-16 with no byte-order mark shows only by its zeros
		return History{}, errors.New("not UTF-8 text: save it as UTF-8")
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if len(bytes.TrimSpace(text)) == 0 {
		return History{}, nil
	}

	// The version comes first, since whatever else is amiss may be right in a newer one.
	var head struct{ Version int }
	if err := json.Unmarshal(text, &head); err != nil {
		return History{}, explain(err, text)
	}
	if head.Version > saveVersion {
		return History{}, fmt.Errorf("version %d is newer than this game, which reads version %d",
			head.Version, saveVersion)
	}

	var r record
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return History{}, explain(err, text)
	}
	if err := r.check(); err != nil {
		return History{}, err
	}
	game := Game{Grid: r.Grid, Seed: r.Seed, Moves: r.Moves, Score: r.Score, KeepPlaying: r.KeepPlaying}
	return History{Game: game, Best: max(r.Best, r.Score)}, nil
}

// UnmarshalJSON refuses all but 4 rows of 4 whole numbers. The usual decoding
// would pad or cut the rows to fit, and take null for an empty cell.
func (g *Grid) UnmarshalJSON(text []byte) error {
	badGrid := errors.New("the grid must be 4 rows of 4 whole numbers")
	var rows [][]*int // null becomes nil
	if err := json.Unmarshal(text, &rows); err != nil || len(rows) != size {
		return badGrid
	}
	for r, row := range rows {
		if len(row) != size || slices.Contains(row, nil) {
			return badGrid
		}
		for c, tile := range row {
			g[r][c] = *tile
		}
	}
	return nil
}

// explain puts an error from decoding text into a player's words.
func explain(err error, text []byte) error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		at := max(0, syntax.Offset-1)
		line := 1 + bytes.Count(text[:at], []byte("\n"))
		if char, length := utf8.DecodeRune(text[at:]); length > 1 { // err would name only its first byte: â for “
			return fmt.Errorf("not JSON at line %d: invalid character %q", line, char)
		}
		return fmt.Errorf("not JSON at line %d: %v", line, err)
	}
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	switch field := strings.ToLower(mismatch.Field); field {
	case "":
		return errors.New("not a saved game, which starts with {")
	case "keep_playing":
		return fmt.Errorf("%q must be true or false", field)
	default:
		return fmt.Errorf("%q must be a whole number, neither negative nor huge", field)
	}
}

// check says why a record is not a valid game, if it is not.
func (r record) check() error {
	if r.Version != saveVersion {
		return fmt.Errorf(`"version" must be there, and be %d`, saveVersion)
	}
	sum := 0
	for _, tile := range r.Grid.cells() {
		isTile := 2 <= tile && tile <= maxTile && bits.OnesCount(uint(tile)) == 1
		if tile != 0 && !isTile {
			return fmt.Errorf("%d is not a tile: tiles are 2, 4, 8 and so on to %d", tile, maxTile)
		}
		sum += tile
	}
	switch {
	case sum == 0:
		return errors.New("the grid is missing or has no tiles")
	case sum > maxSum:
		return fmt.Errorf("the tiles add up to %d, and no game gets past %d", sum, maxSum)
	case min(r.Score, r.Best, r.Moves) < 0 || max(r.Score, r.Best, r.Moves) > maxCount:
		return fmt.Errorf("score %d, best %d, moves %d: each must be from 0 to a billion", r.Score, r.Best, r.Moves)
	}
	return nil
}
