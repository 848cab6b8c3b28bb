module github.com/surehook/surehook/bench

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/tidwall/gjson v1.21.0
	github.com/valyala/fasthttp v1.80.0
)

require (
	github.com/klauspost/compress v1.20.4 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.3.0 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
)
