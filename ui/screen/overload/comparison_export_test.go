package overload

// The views that the external tests draw on their own. An internal test cannot import screentest, which imports this package.
var (
	DrawComparison          = drawComparison
	DrawUtilization         = drawUtilization
	BuildComparisonCaption  = buildComparisonCaption
	BuildUtilizationCaption = buildUtilizationCaption
)
