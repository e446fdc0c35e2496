import ssl
import subprocess


def self_signed(folder, name):
    """A server's context and its certificate's file, for a name such as "DNS:docs.test" or "IP:127.0.0.1"."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={name}"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate
