package httptarget

import (
	"strings"
	"unicode/utf8"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/template"
)

const formContentType = "application/x-www-form-urlencoded"

// compileBody joins the parts of the body with "&", as curl does.
func (c Config) compileBody(contentType string, scope *template.Scope) (template.Template, error) {
	var body template.Template
	partCount := len(c.Data) + len(c.RawData)
	for i := range partCount {
		if i > 0 {
			body.AddLiteral("&")
		}
		setting, part, isTemplate, err := c.readBodyPart(i)
		if err != nil {
			return body, err
		}
		if !isTemplate {
			body.AddLiteral(part)
			continue
		}
		text, err := scope.Parse(part, selectBodyEncoding(contentType, part, partCount == 1))
		if err != nil {
			return body, &input.Error{Setting: setting, Reason: err}
		}
		body.AddTemplate(text)
	}
	return body, nil
}

// readBodyPart returns element i of Data followed by RawData, reading the file if the element is @FILE.
// A file is a template unless it is marked as literal or is not UTF-8.
func (c Config) readBodyPart(i int) (setting input.Setting, part string, isTemplate bool, err error) {
	if i >= len(c.Data) {
		return input.RawData, c.RawData[i-len(c.Data)], true, nil
	}
	name, isLiteral, isFile := template.CutFileName(c.Data[i])
	if !isFile {
		return input.Data, c.Data[i], true, nil
	}
	content, err := c.Files.Read(name)
	if err != nil {
		return "", "", false, input.Errorf(input.Data, "names a file that cannot be read: %w", err)
	}
	return input.Data, string(content), !isLiteral && utf8.Valid(content), nil
}

// selectBodyEncoding returns the encoding for the placeholder values in part, one part of a request body.
func selectBodyEncoding(contentType, part string, isEntireBody bool) template.Encoding {
	contentType = strings.ToLower(contentType)
	switch trimmed := strings.TrimSpace(part); {
	case isEntireBody && template.PlaceholderPattern.FindString(trimmed) == trimmed:
		return template.Raw // the placeholder is the entire body
	case strings.Contains(contentType, "json"), template.LooksLikeJSON(part):
		return template.JSON
	case strings.Contains(contentType, "xml"):
		return template.XML
	case strings.HasPrefix(contentType, formContentType):
		return template.URL
	}
	return template.Raw
}
