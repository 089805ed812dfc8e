package probe

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"slices"
)

// key is one command's key pair. It is on P-256, which OpenSSL 1.0.2 and FIPS mode have too.
type key struct {
	private *ecdh.PrivateKey
	// public is DER in base64, so a shell takes it as one plain word.
	public string
}

func newKey() (*key, error) {
	private, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(private.PublicKey())
	return &key{private: private, public: base64.StdEncoding.EncodeToString(public)}, err
}

// tag is the part of the public key that a reply repeats. What comes before it is the same in every key.
func (k *key) tag() string { return k.public[40:52] }

// decrypt undoes the script's encrypt. The sender is the node's public key.
func (k *key) decrypt(sender string, payload []byte) ([]byte, error) {
	peer, err := parsePublicKey(sender)
	if err != nil {
		return nil, err
	}
	secret, err := k.private.ECDH(peer)
	if err != nil {
		return nil, err
	}
	// This is EVP_BytesToKey, as "openssl enc -md sha256 -nosalt" calls it. OpenSSL 1.0.2 has no other derivation.
	password := []byte(base64.StdEncoding.EncodeToString(secret))
	aesKey := sha256.Sum256(password)
	iv := sha256.Sum256(slices.Concat(aesKey[:], password))
	block, err := aes.NewCipher(aesKey[:])
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(payload))
	cipher.NewCTR(block, iv[:aes.BlockSize]).XORKeyStream(plain, payload)
	return plain, nil
}

func parsePublicKey(text string) (*ecdh.PublicKey, error) {
	der, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParsePKIXPublicKey(der)
	if public, ok := parsed.(*ecdsa.PublicKey); ok && err == nil {
		return public.ECDH()
	}
	return nil, errors.New("the node's key is not valid")
}
