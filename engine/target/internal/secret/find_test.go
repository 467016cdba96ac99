package secret

import (
	"regexp"
	"testing"
)

func TestFindLocatesCredentials(t *testing.T) {
	brackets := regexp.MustCompile("[«»]")
	for _, expected := range []string{
		`user=ann&password=«open sesame»&user[password]=«a»&user%5Bpass%5D=«b»&author=c`,
		`{"privateKey": "«a\"b»", "pin": «1234», "max_tokens": 1000, "token_type": "Bearer", "sortKey": "id", "tokens": ["«a»", "«b»"]}`,
		`{"query": "login(password: \"«a»\")", "body": "{\"secret\":\"«b»\"}", "url": "/a?token=«c»", "token": "«truncated»`,
		`{'apiKey': '«a»'} <wsse:Password Type="text">«b»</wsse:Password> <input name="csrf" value="«c»">`,
		"--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n«a»\r\n--b--",
		"GET /cart;jsessionid=«A1»/items?key=«b» HTTP/1.1\r\nCookie: «a=1; b=2»\r\nAuthorization: Basic «YQ==»\r\nIdempotency-Key: 1\r\n",
		"Set-Cookie: sid=«a»; Path=/\nWWW-Authenticate: Basic\nAccess-Control-Allow-Credentials: true\nLocation: https://ann:«pw»@h/",
		"https://h/services/T01/B02/«XXXXXXXX» https://h/api/webhooks/123456789012/«a1b2c3d4e5» https://h/bot12:«AAb»/send",
		"/hooks/«123e4567-e89b-12d3-a456-426614174000» /v3/«0123456789abcdef0123456789abcdef» /s/«Zq9Kx7Wv5Jm3Tb1Hy8Rn6a»",
		"/users/123e4567-e89b-12d3-a456-426614174000 /auth/oauth2callback /hooks/deploy-prod-v2 /api/getUserProfileV2Response /sessions/{n}",
		"rejected «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» and Bearer «ab1cdefgh»",
	} {
		text := brackets.ReplaceAllString(expected, "")
		if actual := ReplaceMatches(text, FindCredentials(text), func(_, value string) string { return "«" + value + "»" }); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	}
}

func TestRedactKeepsMessageAboutField(t *testing.T) {
	const text = `{"errors": {"password": "is too short"}}`
	if actual := (&Redactor{SharedSecrets: new(Set)}).Redact(text, len(text)); actual != text {
		t.Errorf("actual %s", actual)
	}
}

func FuzzMatchesAreOrderedAndInRange(f *testing.F) {
	f.Add(`a://u:p@h/hooks/a1b2c3d4;sid=1?token=\"a {"secret":["a","`)
	f.Add("Cookie: a={n};\nSet-Cookie: ")
	f.Fuzz(func(t *testing.T, text string) {
		for _, find := range []func(string) []Match{FindCredentials, FindURLCredentials, FindHeaderCredentials, FindCookieCredentials, FindUserinfoPassword} {
			end := 0
			for _, m := range find(text) {
				if m.Start < end || m.End <= m.Start || m.End > len(text) {
					t.Fatalf("actual %+v after offset %d", m, end)
				}
				end = m.End
			}
		}
	})
}
